// What the bot did in a conversation, in a sentence and three figures.

import { counted, date, duration, number, percent, zone } from "../lib/format.js";
import { Figures, Heading } from "../lib/parts.js";
import { html, useMemo } from "../lib/view.js";
import { inRange, isOwn } from "./filters.js";
import { finalReason } from "./messages.js";

function totalsOf(messages) {
  const totals = { heard: 0, answers: 0, waits: 0, first: Infinity, last: -Infinity };
  for (const message of messages) {
    const isAnswered = finalReason(message).action === "answer";
    totals.heard += !isOwn(message);
    totals.answers += isAnswered;
    totals.waits += isAnswered ? message.waited : 0;
    totals.first = Math.min(totals.first, message.ts);
    totals.last = Math.max(totals.last, message.ts);
  }
  return totals;
}

/** `children` say which conversation it is. */
export function Summary({ messages, bot, params, children }) {
  const { heard, answers, waits, first, last } = useMemo(
    () => totalsOf(inRange(messages, params)),
    [messages, params.from, params.to],
  );
  const days = first <= last && `${[...new Set([date(first), date(last)])].join(" to ")} · ${zone()}`;
  const figures = {
    "LLM calls saved": percent((heard - answers) / (heard || 1)),
    "the bot's share": percent(answers / (heard + answers || 1)),
    "mean wait": duration(waits / (answers || 1)),
  };
  const hint = bot === "" && !answers && "The bot has no name here. On a log file, choose who plays it with --bot.";
  const title = html`
    <bdi>${bot || "The bot"}</bdi> heard ${counted(heard, "message")} and <em>answered ${number(answers)}</em>.
  `;
  return html`
    <${Heading} above=${html`${children}<span>${days}</span>`} title=${title} below=${hint}>
      <${Figures} of=${figures} />
    <//>
  `;
}
