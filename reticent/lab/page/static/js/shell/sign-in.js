// Asks for a token. It is kept until the tab is closed.

import { Button, Notice } from "../lib/parts.js";
import { hasToken, setToken } from "../lib/server.js";
import { html, useEffect, useRef } from "../lib/view.js";

export function SignIn({ onToken }) {
  const field = useRef();
  useEffect(() => field.current.focus(), []);
  function submit(event) {
    event.preventDefault();
    setToken(field.current.value.trim());
    onToken();
  }
  return html`
    <form class="card sign-in" onSubmit=${submit}>
      <h1>Sign in</h1>
      <p class="note">This console shows private talk, so it needs the owner's token, or the one that only views.</p>
      <input
        ref=${field}
        type="password"
        aria-label="Token"
        placeholder="Token"
        required
        pattern="[ -~]+"
        autocomplete="current-password"
      />
      ${hasToken() && html`<${Notice} kind="bad">That token was not accepted.<//>`}
      <${Button} kind="primary">Sign in<//>
    </form>
  `;
}
