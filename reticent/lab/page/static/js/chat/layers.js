// How many decisions each layer made, and for which reasons.

import { number, words } from "../lib/format.js";
import { html } from "../lib/view.js";
import { total } from "./filters.js";

export function Layers({ reasons, counts, chosen, change }) {
  const layers = [...new Set(reasons.map(({ layer }) => layer))]
    .map((name) => ({ name, size: total(counts, ({ layer }) => layer === name) }))
    .filter(({ size }) => size);
  const largest = Math.max(...layers.map(({ size }) => size));
  const button = (reason) => html`
    <button
      key=${reason.name}
      class=${reason.action}
      title=${reason.meaning}
      aria-pressed=${chosen === reason.name}
      onClick=${() => change({ reason: chosen === reason.name ? null : reason.name, action: null })}
    >
      ${words(reason.name)} <b>${number(counts.get(reason))}</b>
    </button>
  `;
  const layer = ({ name, size }) => {
    const own = reasons.filter((reason) => reason.layer === name && counts.has(reason));
    return html`
      <div class="layer" key=${name}>
        <span>${name}</span>
        <p class="stack" style=${{ width: `${(100 * size) / largest}%` }}>
          ${own.map((reason) => html`<i class=${reason.action} style=${{ flex: counts.get(reason) }} />`)}
        </p>
        <p class="reasons">${own.map(button)}</p>
      </div>
    `;
  };
  if (layers.length === 0) return null;
  return html`<section class="card layers"><h2>Decisions by layer</h2>${layers.map(layer)}</section>`;
}
