// Who speaks in a trial, and what they say.

import { Icon } from "../lib/icons.js";
import { Button, Problem } from "../lib/parts.js";
import { post, useAction } from "../lib/server.js";
import { html, useEffect, useRef, useState } from "../lib/view.js";

const CAST = ["Ada", "Bo", "Cy", "Dee", "Eli", "Fay", "Gus", "Hal"];
const WAITS = { "10 s": 10, "1 min": 60, "1 h": 3600 };

/** `chosen` is the selected message, which the next one may reply to. */
export function Composer({ trial, chosen, onChange }) {
  const [people, setPeople] = useState(3);
  const [name, setName] = useState(CAST[0]);
  const [repliesTo, setRepliesTo] = useState(null);
  const { error, run } = useAction();
  const field = useRef();
  useEffect(() => field.current.focus({ preventScroll: true }), []);
  const isReply = !!chosen && repliesTo === chosen.key;

  function speakAs(person) {
    setName(person);
    setPeople(Math.max(people, CAST.indexOf(person) + 1));
    field.current.focus();
  }
  function say(event) {
    event.preventDefault();
    const text = field.current.value;
    if (!text.trim()) return;
    field.current.value = "";
    const restore = (problem) => {
      field.current.value ||= text;
      throw problem;
    };
    run(() =>
      post("try/say", { key: trial, name, text, reply_to: isReply ? chosen.id : undefined }).then(onChange, restore),
    );
  }
  const wait = ([label, seconds]) => html`
    <button
      class="link"
      aria-label="Let ${label} pass"
      onClick=${() => run(() => post("try/wait", { key: trial, seconds }).then(onChange))}
    >
      ${label}
    </button>
  `;
  const person = (each) =>
    html`<button class="chip" aria-pressed=${each === name} onClick=${() => speakAs(each)}>${each}</button>`;
  return html`
    <div class="composer">
      <${Problem} error=${error} />
      <div class="buttons" role="group" aria-label="Who speaks">
        ${CAST.slice(0, people).map(person)}
        ${people < CAST.length && html`
          <button class="chip" aria-label="Add a person" onClick=${() => speakAs(CAST[people])}>+</button>
        `}
        ${chosen && html`
          <button class="chip" aria-pressed=${isReply} onClick=${() => setRepliesTo(isReply ? null : chosen.key)}>
            <${Icon} name="reply" />reply to <bdi>${chosen.author.name}</bdi>
          </button>
        `}
        <span class="waits">Skip ${Object.entries(WAITS).map(wait)}</span>
      </div>
      <form onSubmit=${say}>
        <input ref=${field} aria-label="Message" placeholder="Write as ${name}" maxlength="4096" autocomplete="off" />
        <${Button} kind="primary">Send<//>
      </form>
    </div>
  `;
}
