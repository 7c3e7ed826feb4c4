// From the messages of a route or a saved page, to those that the view shows.

import { link } from "../lib/address.js";

export const linkToMessage = (chat, id) => link("chat", { chat, message: id });

/** `reasons` maps names to reasons. */
export function messageOf(row, chat, reasons) {
  const { decision, then } = row;
  const checksOf = (checks = []) =>
    checks.map((check) => ({ value: null, setting: "", ...check, reason: reasons.get(check.reason) }));
  const { bot_share, low_value, features, state, pseudo_markers } = decision;
  return {
    ...row,
    key: chat.place === undefined ? row.id : `${chat.place}:${row.id}`,
    chat,
    ceiling: row.ceiling ?? null,
    ts: decision.ts,
    text: row.text ?? "",
    reason: reasons.get(decision.reason),
    then: then && reasons.get(then.reason),
    waited: then ? Math.max(0, then.ts - decision.ts) : 0,
    addressed: decision.addressed,
    emoji: decision.emoji,
    values: { bot_share, low_value, ...features, ...state, ...pseudo_markers },
    checks: checksOf(row.checks),
    thenChecks: checksOf(row.then_checks),
  };
}

/** Gives each message its `parent`, and puts the bot's replies among them, unless the platform has echoed those. */
export function threaded(messages, reasons) {
  const known = new Map(messages.map((message) => [message.id, message]));
  const isUnseen = ({ outcome }) =>
    outcome?.text && outcome.kind !== "reaction" && !outcome.sent?.some((id) => known.has(id));
  const waiting = messages.filter(isUnseen).sort((one, other) => other.outcome.ts - one.outcome.ts);
  const all = [];
  const addReplies = (until) => {
    while (waiting.length && waiting.at(-1).outcome.ts < until) {
      const reply = replyTo(waiting.pop(), all.at(-1), reasons);
      known.set(reply.id, reply);
      all.push(reply);
    }
  };
  for (const message of messages) {
    addReplies(message.ts);
    all.push(Object.assign(message, { parent: known.get(message.reply_to) }));
  }
  addReplies(Infinity);
  return all;
}

function replyTo(parent, previous = parent, reasons) {
  const { chat, outcome } = parent;
  return {
    key: `${parent.key}:reply`,
    id: outcome.sent?.[0] ?? `${parent.id}:reply`,
    chat,
    ts: outcome.ts,
    text: outcome.text,
    author: { id: "the bot", name: chat.bot || "The bot" },
    parent,
    isUndecided: true,
    reason: reasons.get("own_message"),
    values: previous.values,
    ceiling: previous.ceiling,
    checks: [],
    thenChecks: [],
  };
}

export const finalReason = (message) => message.then ?? message.reason;
