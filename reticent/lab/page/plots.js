// The selected message's chat over time: decisions, the state S, the markers N and the bot's share.

const GUTTER = 26;
const PLOTS = [
  { title: "State", names: ["valence", "activation", "confidence", "tension", "empathy", "initiative"] },
  { title: "Pseudo-markers", names: data.values.filter((name) => name.startsWith("pseudo_")) },
  { title: "The bot's share of the recent talk", names: ["bot_share"], isShare: true },
].map((plot) => ({
  ...plot,
  legend: el(plot.isShare ? "p.legend" : "p.legend.stacked"),
  canvas: el(plot.isShare ? "canvas.low" : "canvas"),
}));
const strip = el("canvas.strip");
const axis = el("canvas.strip");
$("plots").append(strip, ...PLOTS.flatMap((plot) => [plot.legend, plot.canvas]), axis);

let plotted = { chat: null, list: [], xs: [] };

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const seriesColour = (plot, n) => (plot.isShare ? "accent" : `c${n}`);

const chatInView = () => view.selected?.chat ?? view.chat ?? 0;

function updatePlots() {
  if (plotted.chat === chatInView() && plotted.range === view.range) drawCursor(view.selected);
  else drawPlots();
}

function drawPlots() {
  const chat = chatInView();
  const list = (byChat[chat] ?? []).slice(...(view.range ?? []));
  const width = $("plots").clientWidth - GUTTER - 4;
  const times = list.map((message, n) => ($("even").checked ? n : message.ts));
  const [start, end] = extent(times);
  plotted = {
    chat,
    range: view.range,
    list,
    xs: times.map((time) => GUTTER + width * (end > start ? (time - start) / (end - start) : 0.5)),
  };
  $("plotted").textContent = data.chats.length > 1 ? `in ${data.chats[chat].title}` : "";
  drawCursor(view.selected);
  if (!list.length) return;
  drawStrip();
  PLOTS.forEach(drawPlot);
  drawAxis();
}

function extent(values) {
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, {
    font: `10px ${getComputedStyle(document.body).fontFamily}`,
    textBaseline: "middle",
    lineJoin: "round",
  });
  return { pen, width, height };
}

/** A mark for each message or, where they would overlap, a column that is divided among the actions. */
function drawStrip() {
  const { pen, width, height } = surface(strip);
  const pitch = clamp(width / plotted.list.length, 3, 8);
  const columns = new Map();
  plotted.xs.forEach((exact, n) => {
    const x = pitch > 3 ? Math.round(exact) : Math.round(exact / pitch) * pitch;
    if (!columns.has(x)) columns.set(x, []);
    columns.get(x).push(plotted.list[n].reason.action);
  });
  for (const action of ACTIONS.toReversed()) {
    const stacked = ACTIONS.slice(0, ACTIONS.indexOf(action) + 1);
    Object.assign(pen, { fillStyle: colour(action), globalAlpha: action === "silent" ? 0.5 : 1 });
    pen.beginPath();
    for (const [x, actions] of columns) {
      if (!actions.includes(action)) continue;
      const part = actions.filter((other) => stacked.includes(other)).length / actions.length;
      const tall = action === "silent" ? 4 : 4 + (height - 6) * part;
      pen.roundRect(x - pitch * 0.35, height - tall, pitch * 0.7, tall, 2);
    }
    pen.fill();
  }
}

function drawPlot(plot) {
  const { pen, width, height } = surface(plot.canvas);
  const series = plot.names
    .map((name) => data.values.indexOf(name))
    .map((at) => plotted.list.map((m) => m.values[at] / 100));
  const [least, most] = extent(series.flatMap(extent));
  const [low, high] = plot.isShare ? [0, 1] : [Math.floor(least), Math.max(Math.ceil(most), Math.floor(least) + 1)];
  const y = (value) => 8 + (height - 14) * (1 - (value - low) / (high - low));
  pen.textAlign = "right";
  for (const level of [low, (low + high) / 2, high]) {
    pen.fillStyle = colour("line");
    pen.fillRect(GUTTER, Math.round(y(level)), width, 1);
    pen.fillStyle = colour("soft");
    pen.fillText(number(level), GUTTER - 7, y(level));
  }
  series.forEach((values, n) => {
    Object.assign(pen, { strokeStyle: colour(seriesColour(plot, n)), lineWidth: values.length > width ? 1 : 1.75 });
    trace(pen, values, y);
    pen.stroke();
  });
  if (plot.isShare) shadeShare(pen, width, y);
}

/** A pixel column is drawn as the span of its values, so that no peak is lost however long the log is. */
function trace(pen, values, y) {
  pen.beginPath();
  for (let first = 0, next = 0; first < values.length; first = next) {
    const x = plotted.xs[first];
    while (next < values.length && Math.floor(plotted.xs[next]) === Math.floor(x)) next++;
    const column = values.slice(first, next);
    for (const value of column.length > 2 ? extent(column) : column) pen.lineTo(x, y(value));
  }
}

function shadeShare(pen, width, y) {
  pen.lineTo(plotted.xs.at(-1), y(0));
  pen.lineTo(plotted.xs[0], y(0));
  Object.assign(pen, { fillStyle: colour("accent"), globalAlpha: 0.14 });
  pen.fill();
  const ceiling = y(data.chats[plotted.chat].ceiling);
  Object.assign(pen, { fillStyle: colour("c3"), globalAlpha: 1 });
  for (let x = GUTTER; x < width; x += 8) pen.fillRect(x, Math.round(ceiling), 4, 1);
  pen.fillText("ceiling", width - 2, Math.max(6, ceiling - 7));
}

function drawAxis() {
  const { pen, width, height } = surface(axis);
  const [start, end] = extent(plotted.list.map((message) => message.ts));
  const part = end - start > 30 * 86400 ? [0, 10] : end - start > 86400 ? [5, 16] : [11, 16];
  pen.fillStyle = colour("soft");
  ["left", "center", "center", "right"].forEach((align, n) => {
    const x = GUTTER + ((width - GUTTER - 4) * n) / 3;
    const ts = $("even").checked ? plotted.list[nearest(x)].ts : start + ((end - start) * n) / 3;
    pen.textAlign = align;
    pen.fillText(stamp(ts).slice(...part), x, height / 2);
  });
}

function drawCursor(message) {
  const x = plotted.xs[plotted.list.indexOf(message)];
  styled(Object.assign($("cursor"), { hidden: x === undefined }), { left: `${x}px` });
  for (const plot of PLOTS) {
    const entries = plot.names.map((name, n) => {
      const value = message && (plot.isShare ? percent(valueOf(message, name), 1) : valueOf(message, name).toFixed(1));
      const dot = styled(el("i.dot"), { "--tint": `var(--${seriesColour(plot, n)})` });
      return el("span", dot, !plot.isShare && `${words(name)} `, el("b", value));
    });
    plot.legend.replaceChildren(el("strong", plot.title), ...entries);
  }
}

function nearest(x) {
  return plotted.xs.reduce((best, other, n) => (Math.abs(other - x) < Math.abs(plotted.xs[best] - x) ? n : best), 0);
}

function watchPlots() {
  const plots = $("plots");
  const across = (event) => clamp(event.clientX - plots.getBoundingClientRect().left, GUTTER, plots.clientWidth);
  let pressed = null;
  plots.onpointerdown = (event) => {
    pressed = across(event);
    plots.setPointerCapture(event.pointerId);
  };
  plots.onpointermove = (event) => {
    const x = across(event);
    drawCursor(plotted.list[nearest(x)]);
    $("brush").hidden = pressed === null;
    styled($("brush"), { left: `${Math.min(x, pressed)}px`, width: `${Math.abs(x - pressed)}px` });
  };
  plots.onpointerup = (event) => {
    if (pressed === null || !plotted.list.length) return;
    const [from, to] = [pressed, across(event)].sort((a, b) => a - b);
    const offset = view.range?.[0] ?? 0;
    plots.onpointercancel();
    if (to - from < 6) select(plotted.list[nearest(to)]);
    else filter({ chat: plotted.chat, range: [offset + nearest(from), offset + nearest(to) + 1] });
  };
  plots.onpointercancel = () => {
    pressed = null;
    $("brush").hidden = true;
  };
  plots.onpointerleave = () => drawCursor(view.selected);
}
