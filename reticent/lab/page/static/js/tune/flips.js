// Past decisions that a change of settings or weights would turn.

import { linkToMessage } from "../chat/messages.js";
import { Badge } from "../chat/row.js";
import { number, words } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { useSession } from "../lib/server.js";
import { html } from "../lib/view.js";

/** A decision, or a list of them if the message waited. */
export function Verdict({ of }) {
  const { reasonsByName } = useSession();
  const reasons = [of]
    .flat()
    .filter(Boolean)
    .map(({ reason }) => reasonsByName.get(reason));
  const detail = reasons.at(-1).name === "waited" && reasons.length > 1 ? `after ${words(reasons[0].name)}` : undefined;
  return html`<${Badge} reason=${reasons.at(-1)} detail=${detail} />`;
}

export const Quoted = ({ chat, id, author, text }) => html`
  <a class="quoted" href=${linkToMessage(chat, id)}>
    <bdi class="author">${author}</bdi> ${text ? html`<bdi>${text}</bdi>` : html`<i class="absent">no text</i>`}
  </a>
`;

export function Flips({ flips, total }) {
  const flip = ({ key, id, author, text, before, after }) => html`
    <li>
      <${Quoted} chat=${key} id=${id} author=${author.name} text=${text} />
      <p class="turn"><${Verdict} of=${before} /><${Icon} name="arrow" /><${Verdict} of=${after} /></p>
    </li>
  `;
  return html`
    <ul class="ruled flips">${flips.map(flip)}</ul>
    ${flips.length < total && html`<p class="note">These are the latest ${flips.length} of ${number(total)}.</p>`}
  `;
}
