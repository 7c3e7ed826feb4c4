// Changes to settings that are not applied yet. They travel in the address, so that a link can propose some.

export function changesIn(params) {
  try {
    const set = JSON.parse(params.set);
    return set?.constructor === Object ? set : {};
  } catch {
    return {};
  }
}

export function shownValue(value) {
  const text = value === null || value === undefined ? "not set" : JSON.stringify(value);
  return text.length > 80 ? `${text.slice(0, 79)}…` : text;
}
