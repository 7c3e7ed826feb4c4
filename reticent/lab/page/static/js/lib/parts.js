// Small parts that every page uses.

import { Icon } from "./icons.js";
import { classes, html } from "./view.js";

const TINTS = 6;

export function Avatar({ name, id, isBot }) {
  const tint = [...id].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % TINTS;
  const initial = (name.match(/[\p{L}\p{N}]/u)?.[0] ?? "?").toUpperCase();
  return html`<span class=${classes(`avatar c${tint}`, { bot: isBot })} aria-hidden="true">${initial}</span>`;
}

export const Empty = ({ icon, title, children }) => html`
  <div class="empty">
    <${Icon} name=${icon} />
    <h2>${title}</h2>
    <div>${children}</div>
  </div>
`;

/** `kind` is good, warn, bad or accent. */
export const Notice = ({ kind = "accent", children }) => html`
  <div class="notice ${kind}" role=${kind === "bad" ? "alert" : "status"}>${children}</div>
`;

export const Problem = ({ error }) => error && html`<${Notice} kind="bad">${error.message}<//>`;

export const Loading = ({ error, children = "Loading…" }) =>
  error ? html`<${Problem} error=${error} />` : html`<p class="loading" role="status">${children}</p>`;

export const Search = ({ label, value = "", onChange }) => html`
  <label class="search">
    <${Icon} name="search" />
    <input
      type="search"
      aria-label=${label}
      placeholder=${label}
      value=${value}
      onInput=${({ target }) => onChange(target.value)}
    />
  </label>
`;

/** While it is busy it ignores presses, but is not disabled, which would drop the focus. */
export const Button = ({ kind = "", busy, onClick, children, ...rest }) => html`
  <button class="button ${kind}" aria-busy=${!!busy} onClick=${(event) => busy || onClick?.(event)} ...${rest}>
    ${children}
  </button>
`;

/** `share` is from 0 to 1, or from -1 to 1 if it is `signed`. */
export function Meter({ name, title, share, signed, text }) {
  const [start, size] = signed ? [50 + 50 * Math.min(0, share), 50 * Math.abs(share)] : [0, 100 * Math.min(1, share)];
  return html`
    <p class="meter">
      <span title=${title}>${name}</span>
      <span class="track">
        <i class=${share < 0 ? "bad" : "accent"} style=${{ marginLeft: `${start}%`, width: `${size}%` }} />
      </span>
      <span class="figure">${text}</span>
    </p>
  `;
}

export const Figures = ({ of }) => html`
  <dl class="figures">
    ${Object.entries(of).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}
  </dl>
`;

export const Heading = ({ above, title, below, children }) => html`
  <header class="heading">
    <div>
      ${above && html`<p class="above">${above}</p>`}
      <h1>${title}</h1>
      ${below && html`<p class="below">${below}</p>`}
    </div>
    ${children}
  </header>
`;

export const Panel = ({ title, about, aside, children }) => html`
  <section class="card panel">
    <header>
      <div><h2>${title}</h2>${about && html`<p class="note">${about}</p>`}</div>
      ${aside}
    </header>
    ${children}
  </section>
`;
