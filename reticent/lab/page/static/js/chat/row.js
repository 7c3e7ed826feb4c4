// One message with its verdict.

import { duration, time, words } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { Avatar } from "../lib/parts.js";
import { classes, html } from "../lib/view.js";
import { isOwn } from "./filters.js";

const ROW_CHARS = 600;
const MISHAPS = ["failed", "expired", "unknown"];

export function Row({ message, lines, place, isSelected, withChat, onSelect }) {
  const { author, parent, reason } = message;
  const own = isOwn(message);
  const background = reason.action === "silent" && !message.addressed && !own;
  return html`
    <div
      class=${classes(`row ${reason.action}`, { own, background })}
      id=${isSelected ? "selected-message" : null}
      role="option"
      aria-selected=${isSelected}
      aria-posinset=${place[0]}
      aria-setsize=${place[1]}
      style=${{ "--lines": lines }}
      onClick=${() => onSelect(message)}
    >
      <${Avatar} name=${author.name} id=${author.id} isBot=${own} />
      <p class="byline">
        <bdi class="author">${author.name}</bdi>
        <span class="details">
          <time>${time(message.ts)}</time>
          ${parent && html`<span class="parent"><${Icon} name="reply" /><bdi>${parent.author.name}</bdi></span>`}
          ${withChat && html`<bdi class="where">${message.chat.title}</bdi>`}
        </span>
        ${message.correction && html`<span class="flagged" title="Marked as wrong"><${Icon} name="flag" /></span>`}
        ${MISHAPS.includes(message.outcome?.status) && html`<span class="badge bad">${message.outcome.status}</span>`}
        <${Verdict} message=${message} />
      </p>
      <p class="text"><${Marks} message=${message} /><${Text} message=${message} most=${ROW_CHARS} /></p>
    </div>
  `;
}

export function Text({ message, most }) {
  if (message.text) return html`<bdi>${message.text.slice(0, most)}</bdi>`;
  return html`
    <i class="absent">
      ${message.erased ? "erased" : message.image ? "an image" : (message.attachments?.join(", ") ?? "no text")}
    </i>
  `;
}

function Marks({ message }) {
  const marks = ["edited", "cut"].filter((name) => message[name]);
  return marks.map((name) => html`<span class="mark">${name}</span>`);
}

export const Badge = ({ reason, detail = words(reason.name) }) => html`
  <span class="badge ${reason.action}" title=${reason.meaning}>
    <b>${reason.action}</b><span class="detail"> · ${detail}</span>
  </span>
`;

function Verdict({ message }) {
  const { reason, then, waited, emoji } = message;
  if (isOwn(message)) return html`<span class="verdict">the bot</span>`;
  if (reason.name === "not_addressed") return html`<span class="verdict">not for the bot</span>`;
  const detail = (reason.action === "reaction" && emoji) || words(reason.name);
  if (!then) return html`<span class="verdict"><${Badge} reason=${reason} detail=${detail} /></span>`;
  return html`
    <span class="verdict">
      <span class="badge pending" title=${reason.meaning}>${words(reason.name)}</span>
      <${Icon} name="arrow" />
      <${Badge} reason=${then} detail=${then.action === "answer" ? duration(waited) : undefined} />
    </span>
  `;
}
