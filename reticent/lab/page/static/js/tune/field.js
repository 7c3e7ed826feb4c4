// One setting. What is typed goes to the server as it is, if it cannot be read here, so that one place validates.

import { useSession } from "../lib/server.js";
import { classes, html, useState } from "../lib/view.js";
import { shownValue } from "./changes.js";

const ORIGINS = {
  preset: "from the preset",
  all: "set for all chats",
  chat: "set for this chat",
  platform: "from the platform",
  event: "set in the chat",
};

/** A matrix, with a line for each row. */
const rowsOf = (value) => JSON.stringify(value).replaceAll("],[", "],\n [");

function textOf(type, value) {
  if (type === "list") return value.join?.("\n") ?? String(value);
  return type === "json" && typeof value !== "string" ? rowsOf(value) : String(value);
}

function valueOf(type, text) {
  if (type === "text" || type === "choice") return text;
  if (type === "list")
    return text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  if (type !== "json") return text.trim() && Number.isFinite(Number(text)) ? Number(text) : text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** `proposed` is undefined for no change, and null to remove the override. `choices` are ready-made texts, by name. */
export function Field({ setting, proposed, scope, choices, problem, onChange }) {
  const { key, help, origin, locked } = setting;
  const canEdit = useSession().isOwner && !locked;
  const propose = (value) => onChange(isSame(value, setting.value) ? undefined : value);
  const shared = { id: key, disabled: !canEdit, "aria-invalid": !!problem, "aria-describedby": `${key}-help` };
  const choice = ([name, text]) => html`<button class="link" onClick=${() => propose(text)}>${name}</button>`;
  const startFrom = choices && [html`<span>Start from</span>`, Object.entries(choices).map(choice)];
  const isUsual = isSame(proposed ?? setting.value, setting.default);
  const usual = !isUsual && html`<span>default ${shownValue(setting.default)}</span>`;
  const way = (label, value) => html`
    <button class="link" aria-label="${label} ${key}" onClick=${() => onChange(value)}>${label}</button>
  `;
  const undoing = proposed === undefined ? origin === scope && way("Reset", null) : way("Undo", undefined);
  return html`
    <div class=${classes("field", { changed: proposed !== undefined, wide: !!choices || setting.type === "json" })}>
      <div>
        <label for=${key}><code>${key}</code></label>
        ${ORIGINS[origin] && html`<span class="tag ${origin === scope ? "accent" : "plain"}">${ORIGINS[origin]}</span>`}
        <p class="note" id="${key}-help">${help} ${setting.type === "list" && "One to a line."}</p>
      </div>
      <div class="control">
        <${Control}
          setting=${setting}
          value=${proposed ?? setting.value}
          isLong=${!!choices}
          propose=${propose}
          shared=${shared}
        />
        ${canEdit && html`<p class="note">${undoing} ${choices ? startFrom : usual}</p>`}
      </div>
      ${problem && html`<p class="invalid" role="alert">${problem}</p>`}
    </div>
  `;
}

function Control({ setting, value, isLong, propose, shared }) {
  const { type, choices, takes } = setting;
  const [typed, setTyped] = useState(null);
  if (type === "boolean") {
    return html`
      <input
        type="checkbox"
        role="switch"
        checked=${value}
        onChange=${({ target }) => propose(target.checked)}
        ...${shared}
      />
    `;
  }
  if (type === "choice") {
    return html`
      <select value=${value} onChange=${({ target }) => propose(target.value)} ...${shared}>
        ${choices.map((name) => html`<option value=${name}>${name}</option>`)}
      </select>
    `;
  }
  // "0." and a new empty line must stay as they were typed.
  const text = typed !== null && isSame(valueOf(type, typed), value) ? typed : textOf(type, value);
  function onInput({ target }) {
    setTyped(target.value);
    propose(valueOf(type, target.value));
  }
  const common = { value: text, onInput, title: takes, ...shared };
  if (isLong || type === "list" || type === "json") {
    const rows = isLong ? 6 : Math.min(8, text.split("\n").length + (type === "list"));
    return html`<textarea class=${type === "json" ? "code" : ""} rows=${rows} ...${common} />`;
  }
  return html`<input inputmode=${type === "text" ? "text" : "decimal"} autocomplete="off" ...${common} />`;
}
