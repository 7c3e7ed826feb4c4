// Every filter that is on shows here, and can be ended here.

import { counted, number, period, words } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { Search } from "../lib/parts.js";
import { html, useMemo, useRef } from "../lib/view.js";
import { ACTIONS, NO_FILTERS, hasRange, isFiltered, peopleOf, total } from "./filters.js";

export function FilterBar({ messages, shown, counts, params, change }) {
  const { action, reason, addressed, from, to } = params;
  const bar = useRef();
  // The button that ends a filter goes with it, so the focus needs another place.
  const end = (changes) => () => {
    bar.current.querySelector("button").focus();
    change(changes);
  };
  const ending = (label, changes) => html`
    <button class="chip on" aria-label="End the filter ${label}" onClick=${end(changes)}>
      ${label}<${Icon} name="close" />
    </button>
  `;
  const actionChip = (name) => html`
    <button
      class="chip ${name}"
      aria-pressed=${action === name}
      onClick=${() => change({ action: action === name ? null : name, reason: null })}
    >
      <i class="dot" />${name} <b>${number(total(counts, (each) => each.action === name))}</b>
    </button>
  `;
  return html`
    <div class="filters" role="group" aria-label="Filters" ref=${bar}>
      ${ACTIONS.map(actionChip)}
      <button class="chip" aria-pressed=${!!addressed} onClick=${() => change({ addressed: addressed ? null : 1 })}>
        for the bot
      </button>
      <${People} messages=${messages} person=${params.person} change=${change} />
      <${Search} label="Search text or #id" value=${params.q} onChange=${(q) => change({ q })} />
      ${reason && ending(words(reason), { reason: null })}
      ${hasRange(params) && ending(period(+from, +to), { from: null, to: null })}
      ${isFiltered(params) && html`<button class="link" onClick=${end(NO_FILTERS)}>Clear filters</button>`}
      <output>${number(shown.length)} of ${counted(messages.length, "message")}</output>
    </div>
  `;
}

function People({ messages, person = "", change }) {
  const people = useMemo(() => peopleOf(messages), [messages]);
  const options = useMemo(() => people.map(({ id, label }) => html`<option value=${id}>${label}</option>`), [people]);
  const isAbsent = person && !people.some(({ id }) => id === person);
  return html`
    <select
      class="chip ${person && "on"}"
      aria-label="Person"
      value=${person}
      onChange=${({ target }) => change({ person: target.value })}
    >
      <option value="">everyone</option>
      ${isAbsent && html`<option value=${person}>${person} (not here)</option>`} ${options}
    </select>
  `;
}
