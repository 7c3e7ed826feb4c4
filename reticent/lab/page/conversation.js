// The list of messages. Only the rows in sight exist, so its length does not matter.

const ROW = parseFloat(getComputedStyle(document.documentElement).getPropertyValue("--row"));
const SPARE_ROWS = 8;
const PARENT_WITHIN = 300;

function drawRows() {
  const { scrollTop, clientHeight } = $("conversation");
  const first = Math.max(0, Math.floor(scrollTop / ROW) - SPARE_ROWS);
  const inSight = view.shown.slice(first, first + Math.ceil(clientHeight / ROW) + 2 * SPARE_ROWS);
  $("rows").replaceChildren(...inSight.map((message, n) => styled(row(message), { top: `${(first + n) * ROW}px` })));
}

function drawConversation() {
  $("rows").style.height = `${view.shown.length * ROW}px`;
  $("nothing").hidden = view.shown.length > 0;
  reveal(view.selected);
}

function reveal(message) {
  const list = $("conversation");
  const top = view.shown.indexOf(message) * ROW;
  if (top < list.scrollTop || top + ROW > list.scrollTop + list.clientHeight) {
    list.scrollTop = Math.round((top - list.clientHeight / 2) / ROW + 0.5) * ROW;
  }
  drawRows();
}

function row(message) {
  const name = data.people[message.person];
  const parent = parentOf(message);
  const byline = el(
    "p.byline",
    el("b", el("bdi", name)),
    el("span", stamp(message.ts).slice(11)),
    parent && el("bdi", `↩ ${data.people[parent.person]}`),
    view.chat === null && data.chats.length > 1 && el("bdi", data.chats[message.chat].title),
  );
  const node = el(
    `div.row.${message.reason.action}`,
    styled(el("span.avatar", (name.match(/[\p{L}\p{N}]/u)?.[0] ?? "?").toUpperCase()), {
      "--hue": `var(--c${message.person % 6})`,
    }),
    el("div.said", byline, el("p", el("bdi", textOf(message).slice(0, 400)))),
    el("span.verdict", ...badges(message)),
  );
  node.classList.toggle("own", isOwn(message));
  node.classList.toggle("background", message.reason.action === "silent" && !message.addressed && !isOwn(message));
  node.classList.toggle("selected", message === view.selected);
  return Object.assign(node, { onclick: () => select(message) });
}

function badges({ reason, then, waited, emoji }) {
  const badge = ({ action, meaning }, detail) =>
    Object.assign(el(`span.badge.${action}`, el("b", action), el("span", ` · ${detail}`)), { title: meaning });
  if (reason.name === "own_message") return [el("span.badge.silent", "the bot")];
  if (reason.name === "not_addressed") return [el("span.badge.silent", "silent", el("span", " · not addressed"))];
  const first = badge(reason, emoji ?? words(reason.name));
  return then ? [first, "→", badge(then, then.action === "answer" ? duration(waited) : words(then.name))] : [first];
}

const textOf = (message) => message.text || (message.image ? "[image]" : "[no text]");

function parentOf(message) {
  if (!message.parent) return null;
  const chat = byChat[message.chat];
  const place = chat.indexOf(message);
  return chat.slice(Math.max(0, place - PARENT_WITHIN), place).findLast((other) => other.id === message.parent);
}
