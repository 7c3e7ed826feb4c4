// Why the selected message got its decision.

import { capital, duration, labelOf, moment, number, percent, words } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { Button, Empty, Meter } from "../lib/parts.js";
import { classes, html, useLayoutEffect, useRef } from "../lib/view.js";
import { isOwn } from "./filters.js";
import { Text } from "./row.js";

const FEATURES = ["tone", "conflict", "uncertainty", "support", "risk", "low_value"];
const SELDOM_NEAR = ["budget", "stale"];

/** On a narrow screen it is a sheet over the list, which shows while `isOpen`. */
export function Inspector({ message, isOpen, onClose, onSelect, notice, children, ...listeners }) {
  const card = useRef();
  useLayoutEffect(() => card.current.scrollTo(0, 0), [message?.key]);
  const nothing = html`
    <${Empty} icon="search" title="No message is selected">Choose one to see why the bot spoke or kept quiet.<//>
  `;
  return html`
    <section
      class=${classes("card inspector", { open: isOpen })}
      aria-label="The selected message"
      ref=${card}
      tabindex="0"
      ...${listeners}
    >
      <button class="icon-button dismiss" aria-label="Close" onClick=${onClose}><${Icon} name="close" /></button>
      ${message && notice}
      ${message ? html`<${Reasons} message=${message} onSelect=${onSelect}>${children}<//>` : nothing}
    </section>
  `;
}

function Reasons({ message, onSelect, children }) {
  const { parent, judgment, checks, thenChecks, values } = message;
  const toParent = html`<${Button} onClick=${() => onSelect(parent)}>See the message that it answers<//>`;
  return html`
    <div aria-live="polite"><${Decision} message=${message} /></div>
    <${Quotation} message=${message} />
    ${isOwn(message) && parent && toParent}
    ${children}
    ${judgment && html`<${Judgment} ...${judgment} />`}
    <${Path} title="Rules that it met" checks=${checks} />
    <${Path} title="Rules after its wait" checks=${thenChecks} />
    ${!isOwn(message) && html`<${Reading} values=${values} />`}
  `;
}

const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(2)}`;
const figures = ({ value, limit }) => `${number(value, 3)} / ${number(limit, 3)}`;

function Decision({ message }) {
  const { reason, then, waited, emoji } = message;
  const step = (each, checks, lead) => {
    const deciding = checks.find(({ holds, setting, value }) => holds && setting && value !== null);
    return html`
      <div class="decision ${each.action}">
        <h2>${lead}<b>${capital(each.action)}</b> <span>${each.layer} · ${words(each.name)}</span></h2>
        <p>${each.meaning}${each === reason && emoji && ` It gets ${emoji}.`}</p>
        ${deciding && html`
          <p class="deciding">
            <code>${deciding.setting}</code>
            <span>value <b>${number(deciding.value, 3)}</b>, limit <b>${number(deciding.limit, 3)}</b></span>
          </p>
        `}
      </div>
    `;
  };
  if (isOwn(message)) return html`<div class="decision plain"><h2><b>The bot's own message</b></h2></div>`;
  return [step(reason, message.checks), then && step(then, message.thenChecks, `After ${duration(waited)}: `)];
}

function Quotation({ message }) {
  return html`
    <figure class="quotation">
      <figcaption>
        <bdi class="author">${message.author.name}</bdi>
        <span>${moment(message.ts)}</span> <span class="id">#${message.id}</span>
      </figcaption>
      <blockquote><${Text} message=${message} /></blockquote>
      ${message.cut && html`<p class="note">This is only the start of a longer message.</p>`}
      ${message.edited && html`<p class="note">It was edited, and this is its latest text.</p>`}
    </figure>
  `;
}

function Judgment({ probability, weighed }) {
  const largest = Math.max(1, ...weighed.map(([, logit]) => Math.abs(logit)));
  const meter = ([feature, logit]) => html`
    <${Meter} name=${labelOf(feature)} title=${feature} share=${logit / largest} signed text=${signed(logit)} />
  `;
  return html`
    <section class="judgment">
      <h3>What the model weighed <span>${percent(probability)} for the bot</span></h3>
      ${weighed.map(meter)}
      <p class="note">A plus speaks for the bot being meant, and a minus against.</p>
    </section>
  `;
}

/** The rules that it passed without a figure, or far from their limit, share one line. */
function Path({ title, checks }) {
  const isPlain = ({ holds, value, reason }) => !holds && (value === null || SELDOM_NEAR.includes(reason.name));
  const passed = [...new Set(checks.filter(isPlain).map(({ reason }) => words(reason.name)))].join(", ");
  const rule = (check) => html`
    <p class=${classes("rule", { holds: check.holds, [check.reason.action]: check.holds })}>
      <${Icon} name=${check.holds ? "stop" : "check"} />
      <span>${check.setting || words(check.reason.name)}</span>
      ${check.value !== null && html`<span class="figure">${figures(check)}</span>`}
    </p>
  `;
  if (checks.length < 2) return null;
  return html`
    <section>
      <h3>${title} <span>value / limit</span></h3>
      ${passed && html`<p class="rule"><${Icon} name="check" /><span>passes ${passed}</span></p>`}
      ${checks.filter((check) => !isPlain(check)).map(rule)}
    </section>
  `;
}

function Reading({ values }) {
  const meter = (name) => html`
    <${Meter} name=${words(name)} share=${values[name]} signed=${name === "tone"} text=${values[name].toFixed(2)} />
  `;
  return html`<section><h3>How it reads</h3>${FEATURES.map(meter)}</section>`;
}
