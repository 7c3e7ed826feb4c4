// A chat over time: its decisions, its state and the bot's share, with one cursor across them.

import { dayNumber, minute, moment, percent, shortDate, time, words } from "../lib/format.js";
import { Empty } from "../lib/parts.js";
import { html, useMemo } from "../lib/view.js";
import { Chart } from "./chart.js";
import { nearest, useGestures } from "./gestures.js";
import { MARKERS, STATE, ceilingOf, decisionLines, shareLines, valueLines } from "./lines.js";

const UNIT = [0, 1];

/** Times as they rise, since a clock that was corrected may step back. */
function timesOf(messages) {
  let latest = -Infinity;
  return messages.map(({ ts }) => (latest = Math.max(latest, ts)));
}

export function Plots(props) {
  if (props.messages.length > 1) return html`<${Charts} ...${props} />`;
  return html`
    <section class="card plots">
      <${Empty} icon="status" title="Nothing to plot yet">The state over time shows from the second message on.<//>
    </section>
  `;
}

function Charts({ messages, selected, title, params, change, onRange, onSelect }) {
  const xs = useMemo(() => (params.idle ? timesOf(messages) : messages.map((_, n) => n)), [messages, params.idle]);
  const decisions = useMemo(() => decisionLines(messages), [messages]);
  const shares = useMemo(() => shareLines(messages), [messages]);
  const place = useMemo(() => messages.indexOf(selected), [messages, selected]);
  const chooseRange = (...ends) => {
    const times = ends.map((n) => messages[n].ts);
    onRange({ from: Math.min(...times), to: Math.max(...times) });
  };
  const { hovered, span, handlers } = useGestures(xs, place, (n, how) => onSelect(messages[n], how), chooseRange);
  const at = hovered ?? (place < 0 ? messages.length - 1 : place);
  const share = (n) => (xs[n] - xs[0]) / (xs.at(-1) - xs[0] || 1);
  const group = { messages, xs, at, alone: params.line, change, onSelect };
  const { setting, limit } = ceilingOf(messages[at]);
  const mark = setting === "share.max" ? "dash" : "dot bad";
  return html`
    <section class="card plots">
      <header>
        <h2>Over time ${title && html`<bdi>${title}</bdi>`}</h2>
        <label>
          <input type="checkbox" checked=${!params.idle} onChange=${() => change({ idle: params.idle ? null : 1 })} />
          skip idle time
        </label>
      </header>
      <div class="charts" ...${handlers.pointer}>
        <div
          class="timeline"
          role="slider"
          tabindex="0"
          aria-label="Message in time. Hold Shift to choose a range."
          aria-valuemin="1"
          aria-valuemax=${messages.length}
          aria-valuenow=${Math.max(0, place) + 1}
          aria-valuetext=${moment(messages[at].ts)}
          ...${handlers.keyboard}
        >
          <${Chart} xs=${xs} lines=${decisions} range=${UNIT} size="bare" />
        </div>
        <${Group} title="State" names=${STATE} ...${group} />
        <${Group} title="Pseudo-markers" names=${MARKERS} ...${group} />
        <div class="legend share">
          <h3>The bot's share</h3>
          <span><i class="dot accent" /><b>${percent(messages[at].values.bot_share)}</b></span>
          ${limit !== null && html`<span><i class=${mark} />${setting} <b>${percent(limit)}</b></span>`}
        </div>
        <${Chart} xs=${xs} lines=${shares} range=${UNIT} />
        <${TimeAxis} messages=${messages} xs=${xs} />
        <i class="cursor" style=${{ "--at": share(at) }} />
        ${span && html`
          <i class="brush" style=${{ "--at": share(Math.min(...span)), "--to": share(Math.max(...span)) }} />
        `}
      </div>
    </section>
  `;
}

/** A press on a line's name shows it alone, on its own scale. */
function Group({ title, names, messages, xs, at, alone, change, onSelect }) {
  const all = useMemo(() => valueLines(messages, names), [messages]);
  const only = all.find(({ name }) => name === alone);
  const lines = useMemo(() => (only ? [only] : all), [all, only]);
  const goTo = (sign) => () =>
    onSelect(messages[only.ys.reduce((best, y, n, ys) => (sign * y > sign * ys[best] ? n : best), 0)]);
  const entry = ({ name, tint, ys }) => html`
    <button
      aria-pressed=${name === alone}
      title="Show it alone"
      onClick=${() => change({ line: name === alone ? null : name })}
    >
      <i class="dot ${tint}" />${words(name)} <b>${ys[at].toFixed(name === alone ? 3 : 2)}</b>
    </button>
  `;
  return html`
    <div class="legend">
      <h3>${title}</h3>
      ${only && html`
        <span class="extremes">
          <button class="link" onClick=${goTo(1)}>highest</button>
          <button class="link" onClick=${goTo(-1)}>lowest</button>
        </span>
      `}
      <p class="entries">${all.map(entry)}</p>
    </div>
    <${Chart} xs=${xs} lines=${lines} size=${only ? "tall" : ""} />
  `;
}

function TimeAxis({ messages, xs }) {
  const [first, last] = [messages[0].ts, messages.at(-1).ts];
  const isEven = xs[0] === 0;
  const timeAt = (share) => (isEven ? messages[nearest(xs, share)].ts : xs[0] + share * (xs.at(-1) - xs[0]));
  const clock = last - first < 300 ? time : minute;
  const label = (ts) => (dayNumber(first) === dayNumber(last) ? clock(ts) : `${shortDate(ts)} ${minute(ts)}`);
  return html`<p class="time-axis">${[0, 0.5, 1].map((share) => html`<span>${label(timeAt(share))}</span>`)}</p>`;
}
