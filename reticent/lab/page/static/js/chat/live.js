// One chat, as it happens.

import { link } from "../lib/address.js";
import { counted, titleOf } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { Button, Empty, Loading } from "../lib/parts.js";
import { useSession } from "../lib/server.js";
import { html, useEffect } from "../lib/view.js";
import { Correcting } from "../teach/correcting.js";
import { Answer } from "./answer.js";
import { Conversation } from "./conversation.js";
import { useFeed } from "./feed.js";
import { Summary } from "./summary.js";

export function LiveChat({ params, change }) {
  const { reasons, isOwner, isLive } = useSession();
  const { chat, bot, messages, earlier, start, error, again, grow, isGrowing } = useFeed(params.chat);
  const isLinkedEarlier = params.message && messages?.every(({ key }) => key !== params.message);
  useEffect(() => {
    if (isLinkedEarlier && grow) grow();
  }, [isLinkedEarlier, messages?.[0]?.key]);
  const back = html`<a class="link" href=${link("chats")}><${Icon} name="back" />Chats</a>`;
  if (error?.status === 404 || error?.status === 400) {
    return html`<${Empty} icon="search" title="There is no such chat">${back}<//>`;
  }
  if (!messages) return html`<${Loading} error=${error} />`;

  // What they have fetched may hold erased words, so they start afresh with the feed.
  const details = (message) => html`
    <${Correcting} key="correction ${start} ${message.key}" message=${message} onChange=${again} />
    <${Answer} key="answer ${start} ${message.key}" message=${message} />
  `;
  const above = html`
    <p class="earlier">
      Filters and figures cover the latest ${counted(messages.length, "message")}.
      ${grow && html` <${Button} kind="small" busy=${isGrowing} onClick=${grow}>Load earlier ones<//>`}
    </p>
  `;
  return html`
    <${Summary} messages=${messages} bot=${bot} params=${params}>
      ${back}<bdi class="title">${titleOf(chat)}</bdi>
      <a class="link" href=${link("tune", { chat: params.chat })}><${Icon} name="tune" />Tune this chat</a>
      ${isOwner && html`
        <a class="link" href=${link("try", { chat: params.chat })}><${Icon} name="try" />Try its settings</a>
      `}
    <//>
    <${Conversation}
      messages=${messages}
      reasons=${reasons}
      params=${params}
      change=${change}
      follows=${isLive}
      details=${details}
      above=${earlier && above}
      empty=${html`<${Empty} icon="chats" title="No messages yet">They will show here as they come.<//>`}
    />
  `;
}
