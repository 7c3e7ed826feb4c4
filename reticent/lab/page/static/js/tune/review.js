// What the proposed changes would have done to past decisions, and the button that applies them.

import { link } from "../lib/address.js";
import { counted, number } from "../lib/format.js";
import { Button, Loading, Notice, Panel, Problem } from "../lib/parts.js";
import { post, useAction, useErasure, useSession } from "../lib/server.js";
import { html, useEffect } from "../lib/view.js";
import { shownValue } from "./changes.js";
import { Flips } from "./flips.js";

const TYPING_PAUSE = 500; // milliseconds

/** A result or an error is only ever that of the changes as they now are. */
export function usePreview(chat, set, revision) {
  const { result, run, reset } = useAction();
  const asked = JSON.stringify([set, revision]);
  function ask() {
    reset();
    run(() =>
      post("settings/preview", { key: chat, set }).then(
        (flips) => ({ asked, flips }),
        (error) => ({ asked, error }),
      ),
    );
  }
  useErasure(result?.flips, ask);
  useEffect(() => {
    reset();
    const timer = Object.keys(set).length > 0 && revision !== undefined && setTimeout(ask, TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [asked]);
  return result?.asked === asked ? { ...result, ask } : {};
}

export function Review({ chat, set, settings, revision, preview, onDone }) {
  const { isLive } = useSession();
  const applying = useAction();
  const keys = Object.keys(set);
  useEffect(() => {
    if (keys.length > 0) applying.reset();
  }, [JSON.stringify(set)]);
  if (keys.length === 0) {
    return html`
      <${Panel}
        title="Changes"
        about="Change a setting, and this shows which past decisions would flip before anything is applied."
      >
        ${applying.result && html`<${Notice} kind="good"><b>Applied.</b> It holds from the next message on.<//>`}
      <//>
    `;
  }
  const { flips, error } = preview;
  async function apply() {
    await post("settings", { key: chat, set, revision });
    onDone();
    return true;
  }
  const before = (key) => settings.find((setting) => setting.key === key)?.value;
  return html`
    <div class="review">
      <${Panel} title=${counted(keys.length, "change")}>
        <ul class="changes">
          ${keys.map((key) => html`<${Change} name=${key} before=${before(key)} after=${set[key]} />`)}
        </ul>
        <${Problem} error=${error ?? applying.error} />
        ${flips ? html`<${Effect} ...${flips} />` : !error && html`<${Loading}>Replaying past decisions…<//>`}
        <div class="buttons">
          ${isLive && html`
            <${Button} kind="primary" disabled=${!flips} busy=${applying.busy} onClick=${() => applying.run(apply)}>
              Apply to ${chat ? "this chat" : "all chats"}
            <//>
          `}
          ${error && error.status !== 400 && html`<${Button} onClick=${preview.ask}>Replay again<//>`}
          <a class="button" href=${link("try", { chat, set: JSON.stringify(set) })}>Try it</a>
          <${Button} onClick=${onDone}>Discard<//>
        </div>
        ${!isLive && html`<p class="note">A log file cannot be changed. Put what you like into your settings file.</p>`}
        ${flips && html`<${Flips} flips=${flips.flips} total=${flips.flipped} />`}
      <//>
    </div>
  `;
}

export const Change = ({ name, before, after, children }) => html`
  <li>
    <code>${name}</code>${children} <span><del>${shownValue(before)}</del> → <ins>${shownValue(after)}</ins></span>
  </li>
`;

const Effect = ({ flipped, messages, complete, answers: { before, after } }) => html`
  <${Notice} kind=${flipped ? "warn" : "accent"}>
    <b>${flipped ? number(flipped) : "None"} of ${counted(messages, "past decision")} would flip.</b>
    ${before !== after && ` Answers would go from ${number(before)} to ${number(after)}.`}
    ${!complete && " Only the most recently active chats were replayed."}
  <//>
`;
