// The console's routes, and whether they can be reached.

import { createContext, useContext, useEffect, useListener, useRef, useState } from "./view.js";

const TOKEN = "reticent-token";
const PATIENCE = 20_000; // milliseconds, for a read
const changes = new EventTarget();
let connection = "open"; // or lost, or refused

/** What `/api/session` says. */
export const Session = createContext();
export const useSession = () => useContext(Session);

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const setToken = (token) => (token ? sessionStorage.setItem(TOKEN, token) : sessionStorage.removeItem(TOKEN));

function report(state) {
  connection = state;
  changes.dispatchEvent(new Event("change"));
}

export function useConnection() {
  const [state, setState] = useState(connection);
  useListener(changes, "change", () => setState(connection));
  return state;
}

const failure = (message, details) => Object.assign(new Error(message), details);

async function request(address, options) {
  const headers = {
    ...options.headers,
    ...(hasToken() && { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` }),
  };
  let response, body;
  try {
    response = await fetch(address, { ...options, headers });
    body = await response.json();
  } catch {
    // A proxy answers for a console that is down, but not in JSON.
    report("lost");
    throw failure("The console cannot be reached.", { status: 0 });
  }
  report(response.status === 401 ? "refused" : "open");
  if (!response.ok) throw failure(body.error, { status: response.status, key: body.key });
  return body;
}

export function get(route, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value || value === 0));
  return request(`api/${route}?${query}`, { signal: AbortSignal.timeout(PATIENCE) });
}

export const post = (route, body = {}) =>
  request(`api/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/**
 * Runs `step` now, and `seconds` after each run while the page is in sight. Without `seconds`, a run is repeated only
 * if the console was away or busy. `step` gets a function that says whether its result is still wanted.
 */
export function useRepeated(step, seconds, inputs) {
  const [error, setError] = useState(null);
  const [round, setRound] = useState(0);
  const again = () => setRound((n) => n + 1);
  useListener(document, "visibilitychange", () => document.hidden || again());
  useEffect(() => {
    let [wanted, timer] = [true, 0];
    async function run() {
      const problem = await step(() => wanted).then(
        () => null,
        (error) => error,
      );
      if (!wanted) return;
      setError(problem);
      const mayPass = problem && (problem.status === 0 || problem.status >= 429);
      if ((seconds || mayPass) && !document.hidden) timer = setTimeout(run, 1000 * (seconds ?? 2));
    }
    run();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [...inputs, seconds, round]);
  return { error, again };
}

/** The latest answer of a route. It stays while the next one is on its way, unless that is asked for `afresh`. */
export function useRoute(route, params = {}, seconds = null) {
  const [data, setData] = useState(null);
  const step = async (isWanted) => {
    const answer = await get(route, params);
    if (isWanted()) setData(answer);
  };
  const { error, again } = useRepeated(step, seconds, [route, JSON.stringify(params)]);
  function afresh() {
    setData(null);
    again();
  }
  return { data, error, again, afresh };
}

/** Calls `drop` once a chat that the answer quotes, in its flips or corrections, has had an erasure since. */
export function useErasure(answer, drop) {
  const quoted = new Set([...(answer?.flips ?? []), ...(answer?.corrections ?? [])].map(({ key }) => key));
  async function check(isWanted) {
    if (quoted.size === 0) return;
    const { keys } = await get("erasures", { since: answer.mark });
    if (isWanted() && (keys === null || keys.some((key) => quoted.has(key)))) drop();
  }
  useRepeated(check, 1, [answer]);
}

/** Something that the reader sets off. `run(work)` does the work and keeps its `result` or its `error`. */
export function useAction() {
  const [state, setState] = useState({});
  const latest = useRef(0);
  async function run(work) {
    const turn = ++latest.current;
    setState((earlier) => ({ result: earlier.result, busy: true }));
    const outcome = await work().then(
      (result) => ({ result }),
      (error) => ({ error }),
    );
    if (turn === latest.current) setState(outcome);
  }
  function reset() {
    latest.current++;
    setState({});
  }
  return { ...state, run, reset };
}
