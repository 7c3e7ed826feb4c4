// On the plots, a click or an arrow key goes to a message, and a drag or Shift with an arrow chooses a range.

import { clamp } from "../lib/format.js";
import { useRef, useState } from "../lib/view.js";
import { LEFT, RIGHT } from "./chart.js";

const LEAST_DRAG = 6; // pixels

/** The place in `xs` that is nearest to that share of their span. */
export function nearest(xs, share) {
  const x = xs[0] + clamp(share, 0, 1) * (xs.at(-1) - xs[0]);
  const next = xs.findIndex((each) => each >= x);
  return next > 0 && x - xs[next - 1] < xs[next] - x ? next - 1 : next < 0 ? xs.length - 1 : next;
}

/** `place`, `hovered` and the two ends of `span` are places in `xs`. */
export function useGestures(xs, place, select, chooseRange) {
  const [hovered, setHovered] = useState(null);
  const [span, setSpan] = useState(null);
  const pressed = useRef(null);
  const last = xs.length - 1;
  const under = ({ currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return nearest(xs, (clientX - left - LEFT) / (width - LEFT - RIGHT));
  };
  const isDrag = (event) => pressed.current && Math.abs(event.clientX - pressed.current.x) >= LEAST_DRAG;
  const reset = () => {
    pressed.current = null;
    setSpan(null);
    setHovered(null);
  };
  const pointer = {
    onPointerDown(event) {
      if (event.button || event.target.closest("button")) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      pressed.current = { x: event.clientX, at: under(event) };
    },
    onPointerMove(event) {
      setHovered(event.target.closest(".legend") ? null : under(event));
      if (isDrag(event)) setSpan([pressed.current.at, under(event)]);
    },
    onPointerUp(event) {
      if (isDrag(event) && pressed.current.at !== under(event)) chooseRange(pressed.current.at, under(event));
      else if (pressed.current) select(under(event));
      reset();
    },
    onPointerLeave: reset,
    onPointerCancel: reset,
  };
  const keyboard = {
    onKeyDown(event) {
      const from = Math.max(0, place);
      const stride = Math.ceil(xs.length / 10);
      const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -stride, PageDown: stride, Home: -last, End: last };
      if (!(event.key in moves) || event.altKey) return;
      event.preventDefault();
      const to = clamp(from + moves[event.key], 0, last);
      if (event.shiftKey) setSpan([span?.[0] ?? from, to]);
      select(to, { opens: false });
    },
    onKeyUp({ key }) {
      if (key !== "Shift" || !span) return;
      if (span[0] !== span[1]) chooseRange(...span);
      reset();
    },
    onBlur: () => setSpan(null),
  };
  const exists = (n) => n !== null && n <= last;
  return {
    hovered: exists(hovered) ? hovered : null,
    span: span?.every(exists) ? span : null,
    handlers: { pointer, keyboard },
  };
}
