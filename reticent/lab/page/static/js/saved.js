// The saved replay page: the conversation alone, from data inside the page.

import { Conversation } from "./chat/conversation.js";
import { messageOf, threaded } from "./chat/messages.js";
import { Summary } from "./chat/summary.js";
import { useAddress } from "./lib/address.js";
import { counted, setLabels, showUtc } from "./lib/format.js";
import { Empty } from "./lib/parts.js";
import { startTheme } from "./lib/theme.js";
import { html, render, useMemo } from "./lib/view.js";
import { TopBar } from "./shell/frame.js";

const SPEECH = { reported: "A live run", assumed: "A replay", shadow: "A shadow replay", what_if: "A what-if" };

/** The other half of `_packed` in page/saved.py. */
function unpack(data) {
  const reasons = new Map(data.reasons.map((reason) => [reason.name, reason]));
  const chats = data.chats.map((chat, place) => ({ ...chat, place, messages: [] }));
  for (const [place, person, id, ts, text, reason, values, ceiling, rest] of data.rows) {
    const state = Object.fromEntries(data.values.map((name, n) => [name, values[n] / 1000]));
    const decision = { ts, reason: data.reasons[reason].name, addressed: rest.addressed, emoji: rest.emoji, state };
    const row = { ...rest, id, text, ceiling, decision, author: data.people[person] };
    chats[place].messages.push(messageOf(row, chats[place], reasons));
  }
  for (const chat of chats) chat.messages = threaded(chat.messages, reasons);
  return chats;
}

function SavedPage({ data, chats }) {
  const { params, change } = useAddress();
  const chat = chats.length === 1 ? chats[0] : chats[Number(params.chat)];
  const messages = useMemo(
    () => chat?.messages ?? chats.flatMap((each) => each.messages).sort((one, other) => one.ts - other.ts),
    [chat],
  );
  const bots = new Set((chat ? [chat] : chats).map(({ bot }) => bot));
  return html`
    <${TopBar}><span class="tag plain" title="engine ${data.engine}">${SPEECH[data.speech]}</span><//>
    <main class="full">
      <${Summary} messages=${messages} bot=${bots.size === 1 && [...bots][0]} params=${params}>
        <${ChatChoice} chats=${chats} chat=${chat} change=${change} />
      <//>
      <${Conversation}
        messages=${messages}
        reasons=${data.reasons}
        params=${params}
        change=${change}
        withChats=${!chat}
        empty=${html`<${Empty} icon="chats" title="The log holds no messages">Try another chat or time range.<//>`}
      />
    </main>
  `;
}

function ChatChoice({ chats, chat, change }) {
  const options = useMemo(() => chats.map(({ place, title }) => html`<option value=${place}>${title}</option>`), []);
  if (chats.length < 2) return html`<bdi class="title">${chat?.title}</bdi>`;
  const onChange = ({ target }) => change({ chat: target.value, message: null });
  return html`
    <select class="chip" aria-label="Chat" value=${chat?.place ?? ""} onChange=${onChange}>
      <option value="">All ${counted(chats.length, "chat")}</option>
      ${options}
    </select>
  `;
}

const data = JSON.parse(document.getElementById("data").textContent);
showUtc(true);
setLabels(data.labels);
startTheme();
render(html`<${SavedPage} data=${data} chats=${unpack(data)} />`, document.getElementById("app"));
