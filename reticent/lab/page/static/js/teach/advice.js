// Where a correction stands, and what to do about it.

import { link } from "../lib/address.js";
import { Icon } from "../lib/icons.js";
import { useSession } from "../lib/server.js";
import { html } from "../lib/view.js";
import { shownValue } from "../tune/changes.js";

export const WANTS = { answer: "answered", reaction: "reacted", silent: "kept quiet" };
const STATUSES = {
  holds: ["good", "holds"],
  learnable: ["warn", "to learn"],
  setting: ["accent", "needs a setting"],
  erased: ["plain", "erased"],
  gone: ["plain", "no longer in the log"],
};

export const Status = ({ status }) => html`<span class="tag ${STATUSES[status][0]}">${STATUSES[status][1]}</span>`;

/** Each remedy leads to the settings, with its value filled in. */
export function Advice({ correction, offersTraining }) {
  const { key, status, advice, remedies = [] } = correction;
  const { isOwner } = useSession();
  const remedy = ({ setting, value }) => html`
    <a class="button" href=${link("tune", { chat: key, q: setting, set: JSON.stringify({ [setting]: value }) })}>
      <span>Preview <code>${setting} = ${shownValue(value)}</code></span><${Icon} name="arrow" />
    </a>
  `;
  return html`
    ${advice && html`<p class="note">${advice}</p>`}
    ${isOwner && remedies.length > 0 && html`<div class="remedies">${remedies.map(remedy)}</div>`}
    ${isOwner && offersTraining && status === "learnable" && html`
      <a class="button primary" href=${link("teach", { retrain: 1 })}><${Icon} name="teach" />Retrain now</a>
    `}
  `;
}
