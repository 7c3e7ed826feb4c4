// Retraining: first what it would change, and then the choice to use it.

import { counted, number } from "../lib/format.js";
import { Button, Figures, Notice, Panel, Problem } from "../lib/parts.js";
import { post, useAction, useSession } from "../lib/server.js";
import { html, useEffect } from "../lib/view.js";
import { Flips } from "../tune/flips.js";

export function Training({ corrections, training, startsNow, change, onChange }) {
  const applying = useAction();
  const trained = !training.busy && training.result;
  const { isLive } = useSession();
  const canApply = isLive && trained?.id;
  const unlearned = corrections.filter(({ status }) => status === "learnable").length;
  function retrain() {
    applying.reset();
    training.reset();
    training.run(() => post("training"));
  }
  async function apply() {
    await post("training/apply", { id: trained.id });
    training.reset();
    onChange();
    return true;
  }
  useEffect(() => {
    if (!startsNow) return;
    change({ retrain: null });
    retrain();
  }, []);
  // One button goes through all the steps, so that the focus stays on it.
  const buttons = html`
    <div class="buttons">
      <${Button}
        kind=${canApply || unlearned ? "primary" : ""}
        busy=${training.busy || applying.busy}
        onClick=${canApply ? () => applying.run(apply) : retrain}
      >
        ${canApply ? "Use the new weights" : training.busy ? "Retraining…" : "Retrain"}
      <//>
      ${canApply && html`<${Button} onClick=${training.reset}>Discard<//>`}
    </div>
  `;
  const left = unlearned ? `${counted(unlearned, "correction")} to learn` : "Nothing is left to learn";
  return html`
    <${Panel}
      title=${canApply ? "New weights are ready" : left}
      about=${isLive ? "Nothing changes until you use the new weights." : "This shows what a live bot would learn."}
      aside=${buttons}
    >
      <${Problem} error=${training.error ?? applying.error} />
      ${applying.result && html`
        <${Notice} kind="good"><b>The new weights are in force.</b> They decide from the next message on.<//>
      `}
      ${trained?.id && html`<${Result} ...${trained} />`}
      ${trained && !trained.id && html`<${Notice}>No correction here is one that a model can learn.<//>`}
    <//>
  `;
}

function Result({ corrections, held, held_before, flips, flipped, messages, broken }) {
  const figures = {
    [`corrections would hold; ${number(held_before)} do now`]: `${number(held)} of ${number(corrections.length)}`,
    "other decisions flip": `${number(flipped)} of ${number(messages)}`,
    "would break": number(broken.length),
  };
  return html`
    <div role="status"><${Figures} of=${figures} /></div>
    ${broken.length > 0 && html`
      <${Notice} kind="warn"><b>This would break:</b><ul>${broken.map((line) => html`<li>${line}</li>`)}</ul><//>
    `}
    <${Flips}
      flips=${flips.map((flip) => ({ ...flip, id: flip.message, author: { name: flip.author } }))}
      total=${flipped}
    />
  `;
}
