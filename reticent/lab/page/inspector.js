// Why the selected message got its decision.

const FEATURES = ["tone", "conflict", "uncertainty", "support", "risk", "low_value"];

function drawInspector() {
  const message = view.selected;
  if (!message) return $("inspector").replaceChildren();
  const outcome = (reason, lead) =>
    el(`p.outcome.${reason.action}`, lead, el("b", reason.action), `. ${reason.meaning}`);
  $("inspector").replaceChildren(
    el(
      `div.${message.reason.action}`,
      el("h2", el("bdi", data.people[message.person]), el("span", `${stamp(message.ts)} · #${message.id}`)),
      el("blockquote", el("bdi", textOf(message))),
      outcome(message.reason),
      message.then && outcome(message.then, `After ${duration(message.waited)}: `),
    ),
    el("div", el("h2", "Its path", el("span", "value / limit")), ...path(message)),
    el("div", el("h2", "How it reads"), ...FEATURES.map((name) => meter(name, valueOf(message, name)))),
  );
}

/** The rules that it passed without a figure, or far from their limit, share one line. */
function path({ addressed, checks = [] }) {
  const line = (kind, mark, name, detail) => el(`p.rule${kind}`, el("i", mark), el("span", name), el("span", detail));
  const lines = [];
  const passed = new Set();
  for (const [index, holds, value, limit, setting] of checks) {
    const { name, action } = data.reasons[index];
    if (!holds && (value === null || ["budget", "stale"].includes(name))) {
      passed.add(words(name));
      continue;
    }
    const figures = value === null ? "" : `${number(value)} / ${number(limit)}`;
    lines.push(line(holds ? `.holds.${action}` : "", holds ? "●" : "✓", setting || words(name), figures));
  }
  return [
    addressed && line("", "✓", "for the bot"),
    passed.size && el("p.rule.passed", el("i", "✓"), `passes ${[...passed].join(", ")}`),
    ...lines,
  ];
}

function meter(name, value) {
  const [start, size] = name === "tone" ? [50 + 50 * Math.min(0, value), 50 * Math.abs(value)] : [0, 100 * value];
  const bar = styled(el("i"), { "margin-left": `${start}%`, width: `${size}%` });
  return el("p.meter", el("span", words(name)), el("span.track", bar), el("span", value.toFixed(2)));
}
