// The figures, the filters, and what ties the parts together.

const SPEECH = { reported: "a live run", assumed: "replay", shadow: "shadow replay", what_if: "what-if" };

function filter(changes) {
  Object.assign(view, changes);
  applyFilters();
  if (!view.shown.includes(view.selected)) {
    view.selected = view.shown.find((message) => message.reason.action !== "silent") ?? view.shown[0] ?? null;
  }
  const counts = new Map();
  for (const reason of view.scope.flatMap(reasonsOf)) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  drawHeader(counts);
  drawFilters(counts);
  drawLayers(counts);
  drawConversation();
  drawInspector();
  updatePlots();
}

function select(message) {
  view.selected = message;
  if (!view.shown.includes(message)) return filter({ ...NO_FILTERS, range: view.range });
  reveal(message);
  drawInspector();
  updatePlots();
}

const total = (counts, fits) => [...counts].reduce((sum, [reason, count]) => sum + (fits(reason) ? count : 0), 0);

function drawHeader(counts) {
  const answers = total(counts, (reason) => reason.action === "answer");
  const heard = view.scope.length - total(counts, (reason) => reason.name === "own_message");
  const waits = view.scope.reduce((sum, message) => sum + (message.then?.action === "answer" ? message.waited : 0), 0);
  const bots = new Set((view.chat === null ? data.chats : [data.chats[view.chat]]).map((chat) => chat.bot));
  const bot = (bots.size === 1 && [...bots][0]) || "The bot";
  $("headline").replaceChildren(
    el("bdi", bot),
    ` heard ${counted(heard, "message")} and `,
    el("em", `answered ${number(answers)}`),
    ".",
  );
  const days = view.scope.length
    ? extent(view.scope.map((message) => message.ts)).map((ts) => stamp(ts).slice(0, 10))
    : [];
  $("about").textContent = [SPEECH[data.speech], [...new Set(days)].join(" to "), "times in UTC"]
    .filter(Boolean)
    .join(" · ");
  $("about").title = `engine ${data.engine}`;
  const figures = {
    "LLM calls saved": percent(heard - answers, heard),
    "the bot's share": percent(answers, heard + answers),
    "mean wait": duration(waits / (answers || 1)),
  };
  $("figures").replaceChildren(
    ...Object.entries(figures).map(([name, value]) => el("div", el("dt", name), el("dd", value))),
  );
}

function drawFilters(counts) {
  const chips = ACTIONS.map((action) => {
    const chip = el(
      `button.chip.${action}`,
      el("i.dot"),
      action,
      el("b", number(total(counts, (r) => r.action === action))),
    );
    return toggle(chip, view.action === action, () =>
      filter({ action: view.action === action ? null : action, reason: null }),
    );
  });
  $("actions").replaceChildren(...chips);
  toggle($("addressed"), view.addressed, () => filter({ addressed: !view.addressed }));
  $("chat").value = data.chats.length > 1 ? (view.chat ?? "") : 0;
  if ($("search").value !== view.search) $("search").value = view.search;
  $("clear").hidden = Object.keys(NO_FILTERS).every((name) => !view[name]);
  $("shown").textContent = `${number(view.shown.length)} of ${counted(messages.length, "message")}`;
}

function drawLayers(counts) {
  const layers = [...new Set(data.reasons.map((reason) => reason.layer))];
  const sizes = layers.map((layer) => total(counts, (reason) => reason.layer === layer));
  const rows = layers.map((layer, n) => {
    const reasons = data.reasons.filter((reason) => reason.layer === layer && counts.has(reason));
    const parts = reasons.map((reason) => styled(el(`i.${reason.action}`), { flex: counts.get(reason) }));
    const buttons = reasons.map((reason) => {
      const button = el(`button.${reason.action}`, `${words(reason.name)} `, el("b", number(counts.get(reason))));
      button.title = `${reason.action}: ${reason.meaning}`;
      return toggle(button, view.reason === reason, () =>
        filter({ reason: view.reason === reason ? null : reason, action: null }),
      );
    });
    const stack = styled(el("p.stack", ...parts), { width: `${(100 * sizes[n]) / Math.max(...sizes)}%` });
    return sizes[n] && el("div.layer", layer, el("div", stack, el("p.reasons", ...buttons)));
  });
  $("layers").replaceChildren(...rows.filter(Boolean));
}

function start() {
  if (data.chats.length > 1) $("chat").add(new Option(`All ${counted(data.chats.length, "chat")}`, ""));
  data.chats.forEach((chat, n) => $("chat").add(new Option(chat.title, n)));
  $("chat").onchange = ({ target }) => filter({ chat: target.value === "" ? null : +target.value, range: null });
  $("search").oninput = ({ target }) => filter({ search: target.value });
  $("clear").onclick = () => filter(NO_FILTERS);
  $("even").onchange = drawPlots;
  $("conversation").onscroll = drawRows;
  $("conversation").onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !view.selected) return;
    event.preventDefault();
    select(view.shown[view.shown.indexOf(view.selected) + step] ?? view.selected);
  };
  watchPlots();
  matchMedia("(prefers-color-scheme: dark)").onchange = drawPlots;
  window.onresize = () => {
    drawRows();
    drawPlots();
  };
  filter({});
}

start();
