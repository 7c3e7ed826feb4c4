// One uPlot chart. It only draws: the cursor and the choosing of a range are shared by all charts, in gestures.js.

import { number } from "../lib/format.js";
import { useTheme } from "../lib/theme.js";
import { html, useLayoutEffect, useRef, useSize } from "../lib/view.js";

// In pixels, as in plots.css.
export const LEFT = 38;
export const RIGHT = 8;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function seriesOf({ tint, kind }) {
  const shared = { stroke: colour(tint), width: 1.5, points: { show: false } };
  const { bars, stepped } = uPlot.paths;
  if (kind === "bars") return { ...shared, width: 0, fill: colour(tint), paths: bars({ size: [0.6, 6, 1.5] }) };
  if (kind === "area") return { ...shared, fill: `${colour(tint)}24` };
  if (kind === "limit") return { ...shared, width: 1, dash: [4, 3], paths: stepped({ align: 1 }) };
  if (kind === "dots") return { ...shared, paths: () => null, points: { show: true, size: 5, fill: colour(tint) } };
  return shared;
}

const fitted = (_, low, high) => (low === high ? [low - 0.5, high + 0.5] : uPlot.rangeNum(low, high, 0.08, true));

function optionsOf(lines, range, bare) {
  const axis = {
    size: LEFT,
    gap: 4,
    space: 26,
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    stroke: colour("soft"),
    ticks: { show: false },
    grid: { show: !bare, stroke: colour("line"), width: 1 },
    values: (_, ticks) => ticks.map((tick) => (bare ? "" : number(tick, 3))),
  };
  return {
    width: 0,
    height: 0,
    padding: bare ? [0, RIGHT, 0, 0] : [6, RIGHT, 6, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, range: (plot) => [plot.data[0][0], plot.data[0].at(-1)] },
      y: { range: range ?? fitted },
    },
    axes: [{ show: false }, axis],
    series: [{}, ...lines.map(seriesOf)],
  };
}

/** Each of `lines` is { name, tint, kind, ys }. Without a `range`, the scale fits them. `size` is bare or tall. */
export function Chart({ xs, lines, range, size = "" }) {
  const [node, plot] = [useRef(), useRef()];
  const box = useSize(node);
  const shape = `${useTheme()} ${lines.map(({ name }) => name)}`;
  useLayoutEffect(() => {
    plot.current = new uPlot(
      optionsOf(lines, range, size === "bare"),
      [xs, ...lines.map(({ ys }) => ys)],
      node.current,
    );
    return () => plot.current.destroy();
  }, [shape]);
  useLayoutEffect(() => plot.current.setSize(box), [shape, box]);
  useLayoutEffect(() => plot.current.setData([xs, ...lines.map(({ ys }) => ys)]), [xs, lines]);
  return html`<div class="chart ${size}" ref=${node} />`;
}
