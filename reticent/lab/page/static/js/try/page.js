// Talk to the bot as several people. It is a chat like any other, but nothing is sent or logged.

import { Answer } from "../chat/answer.js";
import { Conversation } from "../chat/conversation.js";
import { useFeed } from "../chat/feed.js";
import { NO_FILTERS } from "../chat/filters.js";
import { link } from "../lib/address.js";
import { Button, Empty, Heading, Loading, Notice } from "../lib/parts.js";
import { post, useAction, useSession } from "../lib/server.js";
import { html, useEffect } from "../lib/view.js";
import { changesIn, shownValue } from "../tune/changes.js";
import { Composer } from "./composer.js";

export function TryPage({ params, change }) {
  const { can_reply } = useSession();
  const { error, run } = useAction();
  const set = changesIn(params);
  const restart = (changes) => change({ ...NO_FILTERS, trial: null, message: null, ...changes });
  useEffect(() => {
    let isWanted = true;
    const start = async () => {
      const { key } = await post("try", { key: params.chat, set, private: !!params.private });
      if (isWanted) change({ trial: key });
    };
    if (!params.trial) run(start);
    return () => (isWanted = false);
  }, [params.trial, params.private]);
  const about = [
    "Nothing is sent to any group.",
    params.chat && "It has the settings of the chat that you came from.",
    !can_reply && "No LLM is set, so it decides but writes no replies.",
  ];
  const changed = Object.entries(set).map(([key, value]) => `${key} = ${shownValue(value)}`);
  const back = link("tune", { chat: params.chat, set: params.set });
  return html`
    <${Heading} title="Try the bot" below=${about.filter(Boolean).join(" ")}>
      <div class="buttons">
        <button
          class="chip"
          aria-pressed=${!!params.private}
          onClick=${() => restart({ private: params.private ? null : 1 })}
        >
          as a private chat
        </button>
        <${Button} onClick=${() => restart()}>Start again<//>
      </div>
    <//>
    ${changed.length > 0 && html`
      <${Notice}>
        With changes that are not applied: <code>${changed.join(", ")}</code>. <a href=${back}>Back to them</a>
      <//>
    `}
    ${params.trial
      ? html`<${Trial} key=${params.trial} params=${params} change=${change} restart=${() => restart()} />`
      : html`<${Loading} error=${error} />`}
  `;
}

function Trial({ params, change, restart }) {
  const { reasons } = useSession();
  const { bot, messages, error, again } = useFeed(params.trial);
  if (error?.status === 404) {
    return html`
      <${Empty} icon="try" title="This trial has ended">
        <${Button} kind="primary" onClick=${restart}>Start another<//>
      <//>
    `;
  }
  if (!messages) return html`<${Loading} error=${error} />`;
  function onChange() {
    change({ message: null });
    again();
  }
  const chosen = messages.find(({ key }) => key === params.message);
  return html`
    <${Conversation}
      messages=${messages}
      reasons=${reasons}
      params=${params}
      change=${change}
      follows
      details=${(message) => html`<${Answer} key=${message.key} message=${message} isTrial />`}
      below=${html`<${Composer} trial=${params.trial} chosen=${chosen} onChange=${onChange} />`}
      empty=${html`<${Empty} icon="try" title="Say something">
        Call it by name, as in “<bdi>${bot || "Bot"}</bdi>, what is a socket?”. Then thank it, talk past it, or speak
        as someone else, and watch what it decides.
      <//>`}
    />
  `;
}
