// Every set of weights that the bot has had, and the way back to each.

import { ago, counted } from "../lib/format.js";
import { Button, Loading, Panel, Problem } from "../lib/parts.js";
import { post, useAction, useSession } from "../lib/server.js";
import { html } from "../lib/view.js";

export function Versions({ data, error, onChange }) {
  const { isOwner } = useSession();
  const rollback = useAction();
  const current = data?.versions.find(({ in_force }) => in_force)?.number;
  const rollBackTo = (number) => () => rollback.run(() => post("training/rollback", { number }).then(onChange));
  const version = ({ number, ts, corrections }) => html`
    <li class="line" key=${number}>
      <div>
        <b>${number ? `Version ${number}` : "As it came"}</b>
        <p class="note">${number ? `${counted(corrections, "correction")}, ${ago(ts)}` : "Before any correction"}</p>
      </div>
      ${number === current && html`<span class="tag good">in force</span>`}
      ${number !== current && isOwner && html`
        <${Button} kind="small" busy=${rollback.busy} onClick=${rollBackTo(number)}>
          ${number < current ? "Roll back to this" : "Use this again"}
        <//>
      `}
    </li>
  `;
  return html`
    <${Panel} title="Weights" about="What the bot has learned about whom a message is for, and what it means.">
      <${Problem} error=${rollback.error} />
      ${!data && html`<${Loading} error=${error} />`}
      <ul class="ruled">${data?.versions.map(version)}</ul>
    <//>
  `;
}
