// The replay's data, the filters, and the helpers that every part of the page uses.
"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const ACTIONS = ["answer", "reaction", "pending", "silent"];

const messages = data.rows.map(([chat, person, id, ts, text, reason, values, extras]) => ({
  ...extras,
  chat,
  person,
  id,
  ts,
  text,
  values,
  reason: data.reasons[reason],
  then: data.reasons[extras.then],
}));
const byChat = data.chats.map(() => []);
for (const message of messages) byChat[message.chat].push(message);

const NO_FILTERS = { action: null, reason: null, addressed: false, search: "", range: null };
const view = { ...NO_FILTERS, chat: null, selected: null, scope: [], shown: [] };

const valueOf = (message, name) => message.values[data.values.indexOf(name)] / 100;
const reasonsOf = (message) => (message.then ? [message.reason, message.then] : [message.reason]);
const isOwn = (message) => message.reason.name === "own_message";

/** `scope` is the chosen chat and range, which the figures count. `shown` is what the other filters leave of it. */
function applyFilters() {
  const { action, reason, addressed, range } = view;
  const search = view.search.trim().toLowerCase();
  const people = data.people.map((name) => name.toLowerCase().includes(search));
  const found = (m) => people[m.person] || m.text.toLowerCase().includes(search) || `#${m.id}`.toLowerCase() === search;
  view.scope = view.chat === null ? messages : byChat[view.chat];
  if (range) view.scope = view.scope.slice(...range);
  view.shown = view.scope.filter(
    (m) =>
      (!action || m.reason.action === action || m.then?.action === action) &&
      (!reason || m.reason === reason || m.then === reason) &&
      (!addressed || m.addressed) &&
      (!search || found(m)),
  );
}

/** Strings become text nodes, so nothing that was written in a chat is ever parsed as markup. */
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean));
  return node;
}

function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

function toggle(node, pressed, onclick) {
  node.setAttribute("aria-pressed", pressed);
  return Object.assign(node, { onclick });
}

const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) =>
  `${+((100 * part) / (whole || 1)).toFixed(part < whole / 10 || part > whole * 0.99 ? 1 : 0)}%`;
const words = (name) => name.replace("pseudo_", "").replaceAll("_", " ");
const stamp = (ts) => new Date(ts * 1000).toISOString().replace("T", " ").slice(0, 19);
const duration = (seconds) =>
  seconds < 120 ? `${+seconds.toFixed(seconds < 10 ? 1 : 0)} s` : `${Math.round(seconds / 60)} min`;
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
