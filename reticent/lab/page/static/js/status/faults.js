// Records that could not be handled, and sends that may not have arrived.

import { linkToMessage } from "../chat/messages.js";
import { ago, listed, number, words } from "../lib/format.js";
import { Button, Notice, Panel, Problem } from "../lib/parts.js";
import { post, useAction, useSession } from "../lib/server.js";
import { html, useState } from "../lib/view.js";

const titled = (title, total) =>
  html`${title} <span class="tag ${total ? "warn" : "good"}">${total ? number(total) : "none"}</span>`;
const Rest = ({ shown, total }) => shown < total && html`<p class="note">These are the latest ${shown}.</p>`;

export function DeadLetters({ total, letters, onChange }) {
  return html`
    <${Panel}
      title=${titled("Dead letters", total)}
      about="Records that could not be read or decided. Their chats went on without them."
    >
      <ul class="ruled">
        ${letters.map((letter) => html`<${Letter} key=${letter.id} ...${letter} onChange=${onChange} />`)}
      </ul>
      <${Rest} shown=${letters.length} total=${total} />
    <//>
  `;
}

function Letter({ id, cause, record, truncated, topic, where, onChange }) {
  const { isOwner } = useSession();
  const [text, setText] = useState(record);
  const { busy, error, result, run } = useAction();
  const edit = ({ target }) => setText(target.value);
  const retry = () =>
    run(() => post("dead/retry", { id, record: text === record ? undefined : text }).finally(onChange));
  return html`
    <li>
      <details>
        <summary>${cause} <span class="note">${topic} ${where}</span></summary>
        <div class="spaced">
          <textarea class="code" rows="4" aria-label="The record" readonly=${!isOwner} value=${text} onInput=${edit} />
          ${truncated && html`<p class="note">This is only the start of the record.</p>`}
          <${Problem} error=${error} />
          ${result && html`<${Notice} kind="good">It is back in the log.<//>`}
          ${isOwner && !result && html`<p><${Button} busy=${busy} onClick=${retry}>Retry it as written above<//></p>`}
        </div>
      </details>
    </li>
  `;
}

export function UnknownSends({ total, sends }) {
  const send = ({ key, title, message, kind, ts, reason = "", tools = [] }) => html`
    <li class="line">
      <span>
        <a href=${linkToMessage(key, message)}><bdi>${title || key}</bdi></a> ${listed(kind, words(reason), ...tools)}
      </span>
      <span class="note">${ago(ts)}</span>
    </li>
  `;
  return html`
    <${Panel}
      title=${titled("Unknown sends", total)}
      about="Sends and tool calls that were never confirmed. They are not repeated, lest they be doubled."
    >
      <ul class="ruled">${sends.map(send)}</ul>
      <${Rest} shown=${sends.length} total=${total} />
    <//>
  `;
}
