// All that chooses what is shown is in the address, as `#page?name=value`, so a reload or a link keeps it.

import { useListener, useState } from "./view.js";

const PAUSE = 350; // milliseconds

function parse(hash) {
  const [page, query] = hash.slice(1).split(/\?(.*)/s);
  return { page, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(page, params = {}) {
  const given = Object.entries(params).filter(([, value]) => value !== null && value !== undefined && value !== "");
  return given.length ? `#${page}?${new URLSearchParams(given)}` : `#${page}`;
}

let [written, timer] = [0, 0];

/** Browsers refuse an address that changes as fast as a held key repeats. */
function write(hash) {
  const before = location.hash;
  function replace() {
    written = Date.now();
    if (location.hash === before) history.replaceState(null, "", hash);
  }
  clearTimeout(timer);
  const wait = written + PAUSE - Date.now();
  if (wait > 0) timer = setTimeout(replace, wait);
  else replace();
}

/** `change` sets some of the parameters, and adds no step to the browser's history. */
export function useAddress() {
  const [address, setAddress] = useState(() => parse(location.hash));
  useListener(window, "hashchange", () => setAddress(parse(location.hash)));
  const change = (changes) =>
    setAddress(({ page, params }) => {
      const hash = link(page, { ...params, ...changes });
      write(hash);
      return parse(hash);
    });
  return { ...address, change };
}
