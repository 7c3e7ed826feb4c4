// The corrections, retraining on them, and the weights that came of it.

import { link } from "../lib/address.js";
import { ago, counted, number, titleOf } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { Button, Heading, Loading, Panel, Problem } from "../lib/parts.js";
import { get, post, useAction, useErasure, useRoute, useSession } from "../lib/server.js";
import { html, useState } from "../lib/view.js";
import { Quoted, Verdict } from "../tune/flips.js";
import { Advice, Status, WANTS } from "./advice.js";
import { Training } from "./training.js";
import { Versions } from "./versions.js";

const PAGE = 50;
const OUTDATED = "The retraining was discarded, since messages that it used may have been erased. Retrain again.";

export function TeachPage({ params, change }) {
  const { isOwner, isLive } = useSession();
  const corrections = useRoute("corrections");
  const versions = useRoute("training", {}, 10);
  const training = useAction();
  useErasure(corrections.data, corrections.afresh);
  useErasure(training.result, () => training.run(() => Promise.reject(new Error(OUTDATED))));
  const all = corrections.data?.corrections;
  function refresh() {
    corrections.again();
    versions.again();
  }
  return html`
    <${Heading}
      title="Teach"
      below="Mark the decisions that were wrong, and retrain. It takes effect with no restart, and can be rolled back."
    />
    <div class="tuning teaching">
      <div class="settings">
        ${isOwner && all?.length > 0 && html`
          <${Training}
            corrections=${all}
            training=${training}
            startsNow=${params.retrain}
            change=${change}
            onChange=${refresh}
          />
        `}
        ${!all && html`
          <div class="card"><${Loading} error=${corrections.error}>Replaying the corrected chats…<//></div>
        `}
        ${all?.length > 0 && html`<${Corrections} all=${all} onChange=${refresh} />`}
        ${all?.length === 0 && html`<${HowToStart} />`}
      </div>
      <aside>${isLive ? html`<${Versions} ...${versions} onChange=${refresh} />` : html`<${OnFile} />`}</aside>
    </div>
  `;
}

const OnFile = () => html`
  <${Panel} title="This is a log file">
    <p class="note">
      Corrections last until the console stops, so export them to keep them. Only a running bot can take new weights.
    </p>
  <//>
`;

const HowToStart = () => html`
  <${Panel} title="No corrections yet">
    <ol class="steps">
      <li>
        <b>Find a wrong decision</b>
        <p class="note">Open <a href=${link("chats")}>a chat</a> and choose the message.</p>
      </li>
      <li>
        <b>Say what was right</b>
        <p class="note">Or, in the group, an admin replies <code>/wrong</code> or <code>/missed</code>.</p>
      </li>
      <li>
        <b>Retrain</b>
        <p class="note">You see what would change before it does.</p>
      </li>
    </ol>
  <//>
`;

async function download(params) {
  const { name, text } = await get("corrections/scenario", params);
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function Corrections({ all, onChange }) {
  const [most, setMost] = useState(PAGE);
  const { busy, error, run } = useAction();
  const holding = all.filter(({ status }) => status === "holds").length;
  const exporting = html`<${Button} kind="small" busy=${busy} onClick=${() => run(download)}>Export as scenarios<//>`;
  const entry = (each) =>
    html`<${Correction} key="${each.key} ${each.message}" correction=${each} onChange=${onChange} />`;
  return html`
    <${Panel}
      title=${counted(all.length, "correction")}
      about="With the weights in force, ${number(holding)} would be decided rightly."
      aside=${exporting}
    >
      <${Problem} error=${error} />
      <ul class="ruled corrections">${all.slice(0, most).map(entry)}</ul>
      ${most < all.length && html`<${Button} onClick=${() => setMost(most + PAGE)}>Show more<//>`}
    <//>
  `;
}

function Correction({ correction, onChange }) {
  const { key, message, author, text, want, was, status, ts, from_chat } = correction;
  const { isOwner } = useSession();
  const { error, run } = useAction();
  const withdraw = () => run(() => post("corrections", { key, id: message, want: null }).then(onChange));
  return html`
    <li>
      <p class="line">
        <${Quoted} chat=${key} id=${message} author=${author} text=${text} /><${Status} status=${status} />
      </p>
      <p class="turn">
        ${was && html`<${Verdict} of=${was} /><${Icon} name="arrow" />`}
        <span class="badge ${want}">should have <b>${WANTS[want]}</b></span>
        <span><bdi>${titleOf(correction)}</bdi> · ${from_chat && "by an admin, "}${ago(ts)}</span>
        <span class="end">
          ${text && html`
            <button class="link" onClick=${() => run(() => download({ key, id: message }))}>Export</button>
          `}
          ${isOwner && html`<button class="link" onClick=${withdraw}>Withdraw</button>`}
        </span>
      </p>
      ${status === "setting" && html`<${Advice} correction=${correction} />`}
      <${Problem} error=${error} />
    </li>
  `;
}
