// The console: it asks who the reader is, and shows the page that the address names.

import { LiveChat } from "./chat/live.js";
import { ChatsPage } from "./chats/page.js";
import { link, useAddress } from "./lib/address.js";
import { setLabels, showUtc } from "./lib/format.js";
import { Icon } from "./lib/icons.js";
import { Loading } from "./lib/parts.js";
import { Session, useConnection, useRoute } from "./lib/server.js";
import { startTheme } from "./lib/theme.js";
import { html, render, useEffect, useMemo, useRef } from "./lib/view.js";
import { TopBar } from "./shell/frame.js";
import { SignIn } from "./shell/sign-in.js";
import { Standing } from "./shell/standing.js";
import { StatusPage } from "./status/page.js";
import { TeachPage } from "./teach/page.js";
import { TryPage } from "./try/page.js";
import { TunePage } from "./tune/page.js";

const PAGES = {
  chats: { title: "Chats", View: ChatsPage },
  chat: { title: "Chat", View: LiveChat, under: "chats", isFull: true },
  teach: { title: "Teach", View: TeachPage },
  tune: { title: "Tune", View: TunePage },
  try: { title: "Try", View: TryPage, isFull: true, isFor: ({ isOwner }) => isOwner },
  status: { title: "Status", View: StatusPage, isFor: ({ isLive }) => isLive },
};

function sessionOf(answer) {
  showUtc(answer.mode === "file");
  setLabels(answer.labels);
  const reasonsByName = new Map(answer.reasons.map((reason) => [reason.name, reason]));
  return { ...answer, reasonsByName, isOwner: answer.role === "owner", isLive: answer.mode === "live" };
}

function Console() {
  const connection = useConnection();
  const { data, error, again } = useRoute("session", {}, connection === "refused" ? 3600 : 3);
  const session = useMemo(() => data && sessionOf(data), [JSON.stringify(data)]);
  if (connection === "refused") return html`<${TopBar} /><main><${SignIn} onToken=${again} /></main>`;
  if (!session) return html`<${TopBar} /><main><${Loading} error=${error} /></main>`;
  return html`
    <${Session.Provider} value=${session}><${Pages} session=${session} isLost=${connection === "lost"} /><//>
  `;
}

function Pages({ session, isLost }) {
  const { page, params, change } = useAddress();
  const open = Object.keys(PAGES).filter((name) => PAGES[name].isFor?.(session) ?? true);
  const name = open.includes(page) ? page : "chats";
  const { title, View, under = name, isFull } = PAGES[name];
  const main = useRef();
  useEffect(() => {
    document.title = `${title} · Reticent`;
    if (document.activeElement === document.body) main.current.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [name]);
  const tab = (each) => html`
    <a href=${link(each)} aria-current=${each === under ? "page" : null}>
      <${Icon} name=${each} />${PAGES[each].title}
    </a>
  `;
  const nav = html`<nav aria-label="Pages">${open.filter((each) => !PAGES[each].under).map(tab)}</nav>`;
  return html`
    <${TopBar} nav=${nav}><${Standing} session=${session} isLost=${isLost} /><//>
    ${isLost && html`
      <p class="banner bad" role="alert">
        <b>The connection is lost.</b> What you see may be out of date. Trying again…
      </p>
    `}
    <main class=${isFull ? "full" : ""} tabindex="-1" ref=${main}>
      <${View} key=${`${name} ${params.chat}`} params=${params} change=${change} />
    </main>
  `;
}

startTheme();
render(html`<${Console} />`, document.getElementById("app"));
