// What went into an answer, and what became of it.

import { capital, cost, counted, duration, listed, number, words } from "../lib/format.js";
import { Loading } from "../lib/parts.js";
import { useRoute } from "../lib/server.js";
import { html } from "../lib/view.js";
import { isOwn } from "./filters.js";
import { finalReason } from "./messages.js";

const KINDS = {
  delivered: "good",
  done: "good",
  failed: "bad",
  unavailable: "bad",
  unknown: "warn",
  expired: "warn",
  refused: "warn",
};

const Status = ({ status }) => html`<span class="tag ${KINDS[status] ?? "plain"}">${words(status)}</span>`;
const Folded = ({ title, children }) => html`<details><summary>${title}</summary>${children}</details>`;
const Verbatim = ({ label, text }) =>
  text && html`${label && html`<p class="note">${label}</p>`}<pre tabindex="0">${text}</pre>`;

/** For a message that was answered, or for the bot's answer to it. */
export function Answer({ message, isTrial }) {
  const asked = isOwn(message) ? message.parent : message;
  // A quick edit can make a call of a message that was passed over.
  if (!asked || !(finalReason(asked).action === "answer" || asked.outcome?.calls)) return null;
  // The key makes it ask again when the outcome comes.
  const details = html`<${Details} key=${asked.outcome?.ts} asked=${asked} isTrial=${isTrial} />`;
  return html`<section class="answer-details"><h3>The answer</h3>${details}</section>`;
}

function Details({ asked, isTrial }) {
  const { data, error } = useRoute("answer", { key: asked.chat.key, id: asked.id });
  if (!data) return html`<${Loading} error=${error} />`;
  const { prompt, note, sources = [], tools = [], reply, outcome } = data;
  const source = ({ kind, name = "", text, note }) => html`
    <${Folded} title=${html`${capital(words(kind))}${name && ": "}<bdi>${name}</bdi>`}>
      ${note && html`<p class="note">${note}</p>`}<${Verbatim} text=${text} />
    <//>
  `;
  const tool = ({ name, status, result, arguments: given }) => html`
    <${Folded} title=${html`Tool: <bdi>${name}</bdi> <${Status} status=${status} />`}>
      <${Verbatim} label="Called with" text=${given} /><${Verbatim} label="The model was told" text=${result} />
      ${!given && !result && html`<p class="note">Its arguments and its result are not kept.</p>`}
    <//>
  `;
  return html`
    ${outcome && html`<${Delivery} outcome=${outcome} asked=${asked} isTrial=${isTrial} />`}
    ${note && html`<p class="note">${note}</p>`}
    ${prompt && html`
      <${Folded} title="The prompt">
        <${Verbatim} label="System" text=${prompt.system} /><${Verbatim} label="User" text=${prompt.user} />
      <//>
    `}
    ${sources.map(source)} ${tools.map(tool)}
    ${reply && html`<${Folded} title="The reply as written"><${Verbatim} text=${reply} /><//>`}
  `;
}

function Delivery({ outcome, asked, isTrial }) {
  const { status, reason, ts, calls = 0, input_tokens = 0, output_tokens = 0, cost: spent = 0 } = outcome;
  const how = listed(reason && words(reason), duration(Math.max(0, ts - asked.ts)));
  return html`
    <dl class="facts">
      <dt>Delivery</dt>
      <dd><${Status} status=${isTrial && status === "delivered" ? "not sent" : status} /> ${how}</dd>
      <dt>Model</dt>
      <dd>${counted(calls, "call")}, ${number(input_tokens)} tokens in, ${number(output_tokens)} out</dd>
      <dt>Cost</dt>
      <dd>${cost(spent)}</dd>
    </dl>
  `;
}
