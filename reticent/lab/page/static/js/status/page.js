// How the running bot is doing, and what needs a hand.

import { ago, cost, number, percent } from "../lib/format.js";
import { Button, Figures, Heading, Loading, Meter, Panel, Problem } from "../lib/parts.js";
import { post, useAction, useRoute, useSession } from "../lib/server.js";
import { html } from "../lib/view.js";
import { DeadLetters, UnknownSends } from "./faults.js";

const STAGES = { fold: "to decide", llm: "to write", delivery: "to deliver", insights: "to reflect on" };

export function StatusPage() {
  const { isOwner, engine } = useSession();
  const { data, error, again } = useRoute("running", {}, 2);
  const pausing = useAction();
  if (!data) return html`<${Loading} error=${error} />`;
  const { paused, store, connectors, lag, budget, dead, unknown } = data;
  const isWell = connectors.every(({ problem }) => !problem);
  const title = paused ? "The bot is paused" : isWell ? "The bot is running" : "A connector is in trouble";
  const below = paused
    ? "It still decides, but calls no model and sends nothing until it is resumed."
    : isWell
      ? `Its log is ${store === "kafka" ? "on Kafka" : "embedded"}, and its engine is ${engine}.`
      : "It is retried by itself, and any others go on.";
  const waiting = Object.entries(lag).map(([stage, count]) => [STAGES[stage] ?? stage, number(count)]);
  const toggle = () => pausing.run(() => post("pause", { paused: !paused }).then(again));
  return html`
    <${Heading} title=${html`<i class="dot ${paused ? "warn" : isWell ? "good" : "bad"}" /> ${title}`} below=${below}>
      ${isOwner && html`
        <${Button} kind=${paused ? "primary" : ""} busy=${pausing.busy} onClick=${toggle}>
          ${paused ? "Resume" : "Pause in all chats"}
        <//>
      `}
    <//>
    <${Problem} error=${pausing.error ?? (error?.status ? error : null)} />
    <div class="panels">
      <${Connectors} connectors=${connectors} />
      <${Panel} title="Lag" about="Records that each stage has yet to handle.">
        <${Figures} of=${Object.fromEntries(waiting)} />
      <//>
      <${Budget} ...${budget} />
    </div>
    <${DeadLetters} ...${dead} onChange=${again} />
    <${UnknownSends} ...${unknown} />
  `;
}

function Connectors({ connectors }) {
  const connector = ({ name, source, problem, since }) => html`
    <li key=${name}>
      <p class="line">
        <b>${name}</b><span class="tag ${problem ? "bad" : "good"}">${problem ? "failing" : "connected"}</span>
      </p>
      <p class="note">
        ${[problem || source, problem && since && `(it began ${ago(since)})`].filter(Boolean).join(" ")}
      </p>
    </li>
  `;
  return html`
    <${Panel}
      title="Connectors"
      about=${connectors.length === 0 && "None runs here. Events come through the API or from another process."}
    >
      <ul class="spaced">${connectors.map(connector)}</ul>
    <//>
  `;
}

function Budget({ calls, tokens, cost: spent, calls_per_hour, tokens_per_hour }) {
  const meter = (name, used, limit) =>
    limit > 0 &&
    html`<${Meter} name="${name}, of ${number(limit)}" share=${used / limit} text=${percent(used / limit)} />`;
  return html`
    <${Panel}
      title="Budget"
      about="Spent in this hour.${calls_per_hour || tokens_per_hour ? "" : " No overall limit is set."}"
    >
      <${Figures} of=${{ calls: number(calls), tokens: number(tokens), cost: cost(spent) }} />
      ${meter("calls", calls, calls_per_hour)} ${meter("tokens", tokens, tokens_per_hour)}
    <//>
  `;
}
