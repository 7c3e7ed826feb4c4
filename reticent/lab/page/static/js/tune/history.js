// Earlier settings, and the way back to them.

import { ago } from "../lib/format.js";
import { Button, Loading, Panel, Problem } from "../lib/parts.js";
import { post, useAction, useRoute, useSession } from "../lib/server.js";
import { html, useEffect } from "../lib/view.js";
import { Change } from "./review.js";

const MOST_CHANGES = 6;

export function History({ revision, onChange }) {
  const { isOwner } = useSession();
  const { data, error, again } = useRoute("settings/history");
  useEffect(again, [revision]);
  const rollback = useAction();
  const backTo = (number) => () => rollback.run(() => post("settings/rollback", { revision: number }).then(onChange));
  const change = ({ chat, key, before, after }) => html`
    <${Change} name=${key} before=${before} after=${after}>${chat && html` in <bdi>${chat}</bdi>`}<//>
  `;
  const entry = ({ number, ts, current, changes }) => html`
    <li key=${number}>
      <p class="line">
        <span class="note">${ts ? ago(ts) : "at the start"}</span>
        ${current && html`<span class="tag good">in force</span>`}
        ${!current && isOwner && html`
          <${Button} kind="small" busy=${rollback.busy} onClick=${backTo(number)}>Roll back to this<//>
        `}
      </p>
      <ul class="changes">${changes.slice(0, MOST_CHANGES).map(change)}</ul>
      ${changes.length > MOST_CHANGES && html`<p class="note">and ${changes.length - MOST_CHANGES} more</p>`}
    </li>
  `;
  return html`
    <${Panel} title="History" about="Each change is an event in the log, and can be rolled back.">
      <${Problem} error=${rollback.error} />
      ${data ? html`<ul class="ruled">${data.revisions.map(entry)}</ul>` : html`<${Loading} error=${error} />`}
    <//>
  `;
}
