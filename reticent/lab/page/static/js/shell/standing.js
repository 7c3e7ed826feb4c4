// In the top bar: how the bot is doing, and who the reader is.

import { link } from "../lib/address.js";
import { Icon } from "../lib/icons.js";
import { hasToken, setToken, useRoute } from "../lib/server.js";
import { html } from "../lib/view.js";

function signOut() {
  setToken(null);
  location.reload();
}

export function Standing({ session, isLost }) {
  const onFile = html`<span class="tag plain" title=${session.title}>A log file</span>`;
  return html`
    ${!session.isOwner && html`<span class="tag plain"><${Icon} name="lock" />View only</span>`}
    ${session.isLive ? html`<${Health} isLost=${isLost} />` : onFile}
    ${hasToken() && html`<button class="link" onClick=${signOut}>Sign out</button>`}
  `;
}

function healthOf(running, isLost) {
  if (isLost) return ["bad", "Offline"];
  if (running?.connectors.some(({ problem }) => problem)) return ["bad", "Failing"];
  return running?.paused ? ["warn", "Paused"] : ["good", "Live"];
}

function Health({ isLost }) {
  const [kind, text] = healthOf(useRoute("running", {}, 5).data, isLost);
  return html`<a class="tag ${kind}" href=${link("status")}><i class="dot" />${text}</a>`;
}
