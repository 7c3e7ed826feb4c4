// A chat's latest messages, kept up to date by asking for what has changed.

import { get, useAction, useRepeated, useSession } from "../lib/server.js";
import { useMemo, useRef, useState } from "../lib/view.js";
import { messageOf, threaded } from "./messages.js";

const FIRST = 1000;
const MORE = 5000;
const MOST = 50_000; // so that a tab that stays open does not grow without end

function merged(rows, changed) {
  const byPlace = new Map([...rows, ...changed].map((row) => [row.n, row]));
  return [...byPlace.values()].sort((one, other) => one.n - other.n);
}

export function useFeed(key) {
  const { reasonsByName } = useSession();
  const [feed, setFeed] = useState(null);
  const cursor = useRef(null);
  const more = useAction();

  async function follow(isWanted) {
    const { messages, ...answer } = await get("chat", { key, limit: FIRST, after: cursor.current });
    if (!isWanted()) return;
    // After an erasure or a restart, nothing that was held may stay.
    const isFresh = answer.reset || cursor.current === null;
    cursor.current = answer.cursor;
    if (isFresh) return setFeed({ ...answer, rows: messages, start: answer.cursor });
    if (messages.length === 0) return;
    setFeed((held) => {
      const rows = merged(
        held.rows,
        messages.filter(({ n }) => n >= (held.rows[0]?.n ?? 0)),
      );
      return { ...held, chat: answer.chat, rows: rows.slice(-MOST), earlier: held.earlier || rows.length > MOST };
    });
  }

  async function fetchEarlier() {
    const { messages, earlier } = await get("chat", { key, limit: MORE, before: feed.rows[0].n });
    setFeed((held) => (held.start === feed.start ? { ...held, rows: merged(messages, held.rows), earlier } : held));
  }

  const { error, again } = useRepeated(follow, 1, [key]);
  const messages = useMemo(() => {
    const chat = feed && { ...feed.chat, key, bot: feed.bot };
    return (
      feed &&
      threaded(
        feed.rows.map((row) => messageOf(row, chat, reasonsByName)),
        reasonsByName,
      )
    );
  }, [feed, reasonsByName]);
  const canGrow = feed?.earlier && feed.rows.length + MORE <= MOST;
  return { ...feed, messages, error, again, isGrowing: more.busy, grow: canGrow && (() => more.run(fetchEarlier)) };
}
