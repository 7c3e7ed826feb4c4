// A conversation with its filters, its inspector and its plots. The saved page, a live chat and a trial all show this.

import { clamp } from "../lib/format.js";
import { Empty, Notice } from "../lib/parts.js";
import { html, useListener, useMemo, useRef, useState } from "../lib/view.js";
import { FilterBar } from "./filter-bar.js";
import { NO_FILTERS, applyFilters, inRange, isOwn } from "./filters.js";
import { Inspector } from "./inspector.js";
import { Layers } from "./layers.js";
import { MessageList } from "./list.js";
import { Plots } from "./plots.js";

const MOVES = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };

/**
 * `details` draws what a page adds to the inspector, `above` and `below` frame the list, and `empty` stands in for it.
 * A conversation that `follows` starts at its end, and shows the latest decision until a message is chosen.
 */
export function Conversation({ messages, reasons, params, change, follows, withChats, details, above, below, empty }) {
  const { action, reason, person, addressed, q, from, to } = params;
  const scope = useMemo(() => inRange(messages, params), [messages, from, to]);
  const { shown, counts } = useMemo(() => applyFilters(scope, params), [scope, action, reason, person, addressed, q]);
  const chosen = useMemo(() => messages.find(({ key }) => key === params.message), [messages, params.message]);
  // The inspector must not turn to a newer message under someone who is about to press a button in it.
  const [held, hold] = useState(null);
  const selected = useMemo(
    () => chosen ?? (held && shown.find(({ key }) => key === held)) ?? firstOfInterest(shown, follows),
    [chosen, held, shown],
  );
  const isShown = useMemo(() => shown.includes(selected), [shown, selected]);
  const chat = (selected ?? scope[0])?.chat;
  const plotted = useMemo(() => (withChats ? scope.filter((each) => each.chat === chat) : scope), [scope, chat]);
  const [isOpen, setOpen] = useState(false);
  const [presses, setPresses] = useState(0);
  const root = useRef();

  function select(message, { opens = true } = {}) {
    change({ message: message.key });
    setPresses(presses + 1);
    if (opens) setOpen(true);
  }
  // A message that was chosen under other filters would only confuse.
  const filter = (changes) => change({ ...changes, message: survives(chosen, { ...params, ...changes }) });
  const clear = () => {
    root.current.querySelector(".scroller").focus();
    change(NO_FILTERS);
  };
  function close() {
    root.current.querySelector(".scroller").focus({ preventScroll: true });
    setOpen(false);
  }

  useListener(document, "keydown", (event) => {
    const { key, target } = event;
    const isTyping = target.matches("input:not([type=checkbox]), textarea, select");
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    if (key === "Escape") return isSheet(root.current) && isOpen ? close() : change({ from: null, to: null });
    if (isTyping) return;
    if (key === "Enter" && target.matches(".scroller")) return setOpen(true);
    if (key === "/") root.current.querySelector("input[type=search]").focus();
    else if (key in MOVES && shown.length && !target.matches(".inspector")) {
      select(shown[clamp(shown.indexOf(selected) + MOVES[key], 0, shown.length - 1)], { opens: false });
    } else return;
    event.preventDefault();
  });

  const noneFits = html`
    <${Empty} icon="search" title="No message fits these filters">
      <button class="link" onClick=${clear}>Show all messages</button>
    <//>
  `;
  const absent = html`<${Notice} kind="warn">The message that the address names is not among these.<//>`;
  const hidden = html`
    <${Notice}>The filters hide this message. <button class="link" onClick=${clear}>Clear them</button><//>
  `;
  return html`
    <div class="chat" ref=${root}>
      <${FilterBar} messages=${messages} shown=${shown} counts=${counts} params=${params} change=${filter} />
      <section class="card conversation">
        ${above}
        <${MessageList}
          messages=${shown}
          selected=${selected}
          chosen=${follows && !chosen ? null : `${presses} ${isShown} ${selected?.key}`}
          follows=${follows}
          onLatest=${() => change({ message: null })}
          withChats=${withChats}
          onSelect=${select}
        >
          ${messages.length ? noneFits : empty}
        <//>
        ${below}
      </section>
      <${Inspector}
        message=${selected}
        isOpen=${isOpen}
        onClose=${close}
        onSelect=${select}
        onPointerEnter=${() => hold(selected?.key)}
        onPointerLeave=${() => hold(null)}
        onFocusIn=${() => chosen || change({ message: selected?.key })}
        notice=${!isShown ? hidden : params.message && !chosen && absent}
      >
        ${selected && details?.(selected)}
      <//>
      <aside>
        <${Plots}
          messages=${plotted}
          selected=${selected}
          title=${withChats && chat?.title}
          params=${params}
          change=${change}
          onRange=${filter}
          onSelect=${select}
        />
        <${Layers} reasons=${reasons} counts=${counts} chosen=${reason} change=${filter} />
      </aside>
    </div>
  `;
}

function firstOfInterest(shown, follows) {
  if (follows) return shown.findLast((message) => !isOwn(message)) ?? shown.at(-1);
  return shown.find(({ reason }) => reason.action !== "silent") ?? shown[0];
}

const survives = (message, params) => message && applyFilters(inRange([message], params), params).shown[0]?.key;
const isSheet = (root) => getComputedStyle(root.querySelector(".inspector")).position === "fixed";
