// The list of messages. Only the rows in sight exist, so its length does not matter.

import { dayNumber, longDate } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { html, useLayoutEffect, useMemo, useRef, useSize, useState } from "../lib/view.js";
import { Row } from "./row.js";
import { linesOf } from "./wrapping.js";

// In pixels, as in chat.css.
const [BYLINE, LINE, DIVIDER, MARGINS] = [38, 20, 34, 72];
const FOOT = 52; // room for the button that follows the latest
const SPARE = 300; // drawn beyond each edge
const STEP = 140; // a row that is further out of sight is brought to the middle

const opensDay = (messages, n) => n === 0 || dayNumber(messages[n].ts) !== dayNumber(messages[n - 1].ts);

/** Where each row starts, and where the last one ends. */
function topsOf(messages, width) {
  const tops = new Float64Array(messages.length + 1);
  messages.forEach((message, n) => {
    tops[n + 1] = tops[n] + DIVIDER * opensDay(messages, n) + BYLINE + LINE * linesOf(message, width);
  });
  return tops;
}

function rowAt(tops, y) {
  let [low, high] = [0, tops.length - 2];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    [low, high] = tops[middle] <= y ? [middle, high] : [low, middle - 1];
  }
  return low;
}

/**
 * The selected message comes into view whenever `chosen` changes. With `follows`, a list that is scrolled to its end
 * stays there as messages come. `children` show when it is empty.
 */
export function MessageList({ messages, selected, chosen, follows, withChats, onSelect, onLatest, children }) {
  const list = useRef();
  const [scrollTop, setScrollTop] = useState(0);
  const { width, height } = useSize(list);
  const textWidth = Math.max(100, width - MARGINS);
  const tops = useMemo(() => topsOf(messages, textWidth), [messages, textWidth]);
  const place = useMemo(() => messages.indexOf(selected), [messages, selected]);
  const total = tops.at(-1) + (follows ? FOOT : 0);
  const end = Math.max(0, total - height);
  const scrollTo = (y) => {
    list.current.scrollTop = y;
    setScrollTop(list.current.scrollTop);
  };

  function follow() {
    list.current.focus();
    scrollTo(end);
    onLatest();
  }

  const seen = useRef({});
  useLayoutEffect(() => {
    const { key, offset, wasAtEnd = true } = seen.current;
    const kept = messages.findIndex((message) => message.key === key);
    if (follows && wasAtEnd) scrollTo(end);
    else scrollTo(kept < 0 ? 0 : tops[kept] + offset);
  }, [tops, height]);
  useLayoutEffect(() => {
    const y = list.current.scrollTop;
    if (!chosen || place < 0 || !height || (tops[place] >= y && tops[place + 1] <= y + height)) return;
    const nearest = tops[place] < y ? tops[place] : tops[place + 1] - height;
    scrollTo(Math.abs(nearest - y) < STEP ? nearest : tops[rowAt(tops, tops[place] - height / 3)]);
  }, [chosen, height > 0]);
  useLayoutEffect(() => {
    const y = list.current.scrollTop;
    const first = rowAt(tops, y);
    seen.current = { key: messages[first]?.key, offset: y - tops[first], wasAtEnd: !height || y >= end - LINE };
  });

  const first = rowAt(tops, scrollTop - SPARE);
  const row = (message, n) => html`
    <div class="slot" role="presentation" key=${message.key} style=${{ top: `${tops[n]}px` }}>
      ${opensDay(messages, n) && html`<p class="day" role="presentation">${longDate(message.ts)}</p>`}
      <${Row}
        message=${message}
        lines=${linesOf(message, textWidth)}
        place=${[n + 1, messages.length]}
        isSelected=${n === place}
        withChat=${withChats}
        onSelect=${onSelect}
      />
    </div>
  `;
  const inSight = messages.slice(first, rowAt(tops, scrollTop + height + SPARE) + 1);
  return html`
    <div class="list">
      <div
        class="scroller"
        ref=${list}
        role="listbox"
        tabindex="0"
        aria-label="Messages"
        aria-activedescendant=${inSight.includes(selected) ? "selected-message" : null}
        onScroll=${() => setScrollTop(list.current.scrollTop)}
      >
        <div role="presentation" style=${{ height: `${total}px` }}>
          ${inSight.map((message, n) => row(message, first + n))}
        </div>
      </div>
      ${messages.length === 0 && children}
      ${follows && (chosen || scrollTop < end - SPARE) && html`
        <button class="button latest" onClick=${follow}><${Icon} name="down" />Follow the latest</button>
      `}
    </div>
  `;
}
