// What the plots show of a chat's messages.

import { ACTIONS } from "./filters.js";

const FILLS = { answer: "green", reaction: "pink", pending: "amber", silent: "faint" };

export const STATE = ["valence", "activation", "confidence", "tension", "empathy", "initiative"];
export const MARKERS = ["dopamine", "serotonin", "adrenaline", "cortisol", "endorphin"].map((name) => `pseudo_${name}`);

export const valueLines = (messages, names) =>
  names.map((name, n) => ({ name, tint: `c${n}`, ys: messages.map(({ values }) => values[name]) }));

/** Silence is drawn first and low, so that on a long log it hides no answer. */
export const decisionLines = (messages) =>
  ACTIONS.toReversed().map((action) => {
    const height = action === "silent" ? 0.2 : 1;
    const ys = messages.map(({ reason }) => (reason.action === action ? height : null));
    return { name: action, tint: FILLS[action], kind: "bars", ys };
  });

/** The ceiling that a message was held to. For a guess or an unasked answer, it is lower than the chat's own. */
export function ceilingOf(message) {
  const checks = [...message.checks, ...message.thenChecks].filter(({ setting }) => setting.startsWith("share."));
  return checks.find(({ holds }) => holds) ?? checks[0] ?? { setting: "share.max", limit: message.ceiling };
}

export function shareLines(messages) {
  const lower = (message) => {
    const { setting, limit } = ceilingOf(message);
    return setting === "share.max" || limit === message.ceiling ? null : limit;
  };
  return [
    { name: "bot_share", tint: "blue", kind: "area", ys: messages.map(({ values }) => values.bot_share) },
    { name: "ceiling", tint: "red", kind: "limit", ys: messages.map(({ ceiling }) => ceiling) },
    { name: "lower ceiling", tint: "red", kind: "dots", ys: messages.map(lower) },
  ];
}
