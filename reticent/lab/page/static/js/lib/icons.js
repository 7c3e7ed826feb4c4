// Line icons on a 16 by 16 grid.

import { html } from "./view.js";

const PATHS = {
  chats: "M2.5 3.5h11v7.5h-6l-3 2.5v-2.5h-2z",
  teach: "M1.5 6.5 8 3.5l6.5 3L8 9.5zM4.2 8v3.2c2 1.8 5.6 1.8 7.6 0V8",
  tune: "M2 4.5h7m3 0h2M2 11.5h2m3 0h7M10.5 2.8v3.4M5.5 9.8v3.4",
  try: "M6 2h4M6.7 2v4.3L3 12.6c-.3.6.1 1.2.7 1.2h8.6c.6 0 1-.6.7-1.2L9.3 6.3V2M4.8 10h6.4",
  status: "M1.5 8.5h3l2-5 3 9 2-4h3",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.4 10.4 14 14",
  close: "m4 4 8 8m0-8-8 8",
  check: "m3 8.5 3.2 3.2L13 4.8",
  stop: "M8 4.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7z",
  arrow: "M3 8h10M9 4l4 4-4 4",
  back: "M10 3 5 8l5 5",
  down: "M8 3v10M4 9l4 4 4-4",
  reply: "M6 3.5 2.5 7 6 10.5M2.5 7H10c2 0 3.5 1.5 3.5 3.5v2",
  flag: "M3.5 14V2.5m0 .5h9l-2 3 2 3h-9",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  warning: "M8 2.2 14.5 13.5h-13zM8 6.5v3.2M8 11.6v.1",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
};

export const Icon = ({ name }) =>
  html`<svg class="icon ${name}-icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
