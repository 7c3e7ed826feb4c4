// The bar at the top of every page.

import { Icon } from "../lib/icons.js";
import { switchTheme, useTheme } from "../lib/theme.js";
import { html } from "../lib/view.js";

export const Logo = () => html`<span class="logo" aria-hidden="true"><i /><i /><i /></span>`;

export function TopBar({ nav, children }) {
  const other = useTheme() === "dark" ? "light" : "dark";
  return html`
    <header class="top-bar">
      <p class="brand"><${Logo} />Reticent</p>
      ${nav}
      <div class="standing">
        ${children}
        <button
          class="icon-button"
          aria-label="Use the ${other} theme"
          title="Use the ${other} theme"
          onClick=${switchTheme}
        >
          <${Icon} name="theme" />
        </button>
      </div>
    </header>
  `;
}
