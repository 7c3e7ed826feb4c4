// Which messages the address asks for, and how many each other choice would show.

export const ACTIONS = ["answer", "reaction", "pending", "silent"];
export const NO_FILTERS = { action: null, reason: null, person: null, addressed: null, q: null, from: null, to: null };

export const isFiltered = (params) => Object.keys(NO_FILTERS).some((name) => params[name]);
export const isOwn = (message) => message.reason.name === "own_message";

/** A reply that the platform did not echo was never decided on. */
const reasonsOf = ({ isUndecided, reason, then }) => (isUndecided ? [] : then ? [reason, then] : [reason]);

export const hasRange = ({ from, to }) => [from, to].every((ts) => ts && Math.abs(ts) < 1e12);

export function inRange(messages, { from, to }) {
  return hasRange({ from, to }) ? messages.filter(({ ts }) => ts >= +from && ts <= +to) : messages;
}

/** `counts` heeds every filter but the choice of an action or a reason, which it is there to help with. */
export function applyFilters(messages, { action, reason, person, addressed, q = "" }) {
  const wanted = q.trim().toLowerCase();
  const isFound = ({ id, text }) => text.toLowerCase().includes(wanted) || `#${id}`.toLowerCase() === wanted;
  const found = messages.filter(
    (message) =>
      (!person || message.author.id === person) && (!addressed || message.addressed) && (!wanted || isFound(message)),
  );
  const isChosen = (each) => (!action || each.action === action) && (!reason || each.name === reason);
  const shown = action || reason ? found.filter((message) => reasonsOf(message).some(isChosen)) : found;
  return { shown, counts: countReasons(found) };
}

function countReasons(messages) {
  const counts = new Map();
  for (const message of messages) {
    for (const reason of reasonsOf(message)) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  }
  return counts;
}

export const total = (counts, fits) =>
  [...counts].reduce((sum, [reason, count]) => sum + (fits(reason) ? count : 0), 0);

/** By name. Two people of one name are told apart by their ids. */
export function peopleOf(messages) {
  const people = [...new Map(messages.map(({ author }) => [author.id, author])).values()];
  const uses = new Map();
  for (const { name } of people) uses.set(name, (uses.get(name) ?? 0) + 1);
  return people
    .map(({ id, name }) => ({ id, label: uses.get(name) > 1 ? `${name} (${id})` : name }))
    .sort((one, other) => one.label.localeCompare(other.label));
}
