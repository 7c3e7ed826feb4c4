// In the inspector: marking a decision as wrong, and saying what was right.

import { isOwn } from "../chat/filters.js";
import { finalReason } from "../chat/messages.js";
import { Icon } from "../lib/icons.js";
import { Button, Loading, Problem } from "../lib/parts.js";
import { post, useAction, useRoute, useSession } from "../lib/server.js";
import { html, useRef } from "../lib/view.js";
import { Advice, Status, WANTS } from "./advice.js";

export function Correcting({ message, onChange }) {
  const { isOwner } = useSession();
  const { busy, error, run } = useAction();
  const section = useRef();
  const { chat, id, correction, erased } = message;
  if (erased || isOwn(message) || !(isOwner || correction)) return null;
  const correct = (want) => () => {
    section.current.focus(); // the button that was pressed is about to go
    run(() => post("corrections", { key: chat.key, id, want }).then(onChange));
  };
  const choice = (want) => html`
    <${Button} kind=${want} busy=${busy} onClick=${correct(want)}><i class="dot" />${WANTS[want]}<//>
  `;
  const others = Object.keys(WANTS).filter((want) => want !== finalReason(message).action);
  return html`
    <section class="correcting" tabindex="-1" ref=${section} aria-label="Correction">
      ${correction && html`
        <h3>
          <b><${Icon} name="flag" /> It should have ${WANTS[correction.want]}</b>
          ${isOwner && html`<button class="link" onClick=${correct(null)}>Withdraw</button>`}
        </h3>
        <${Review} key=${correction.ts} message=${message} />
      `}
      ${!correction && html`
        <h3>Wrong? It should have…</h3>
        <div class="buttons">${others.map(choice)}</div>
      `}
      <${Problem} error=${error} />
    </section>
  `;
}

function Review({ message }) {
  const { data, error } = useRoute("corrections", { key: message.chat.key, id: message.id });
  if (!data) return html`<${Loading} error=${error}>Replaying the chat…<//>`;
  const [correction] = data.corrections;
  if (!correction) return null;
  return html`<p><${Status} status=${correction.status} /></p><${Advice} correction=${correction} offersTraining />`;
}
