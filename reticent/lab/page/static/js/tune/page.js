// Settings and persona, for all chats or for one.

import { link } from "../lib/address.js";
import { capital, titleOf, words } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { Empty, Heading, Loading, Panel, Search } from "../lib/parts.js";
import { useRoute, useSession } from "../lib/server.js";
import { html, useState } from "../lib/view.js";
import { changesIn } from "./changes.js";
import { Field } from "./field.js";
import { History } from "./history.js";
import { Review, usePreview } from "./review.js";

export function TunePage({ params, change }) {
  const { isOwner, isLive } = useSession();
  const { data, error, again } = useRoute("settings", { key: params.chat }, 5);
  const set = isOwner ? changesIn(params) : {};
  const preview = usePreview(params.chat, set, data?.revision);
  const [round, setRound] = useState(0); // a new round starts the fields afresh
  if (!data) return html`<${Loading} error=${error} />`;

  const setAll = (changes) => change({ set: Object.keys(changes).length ? JSON.stringify(changes) : null });
  function setOne(key, value) {
    const { [key]: _, ...others } = set;
    setAll(value === undefined ? others : { ...set, [key]: value });
  }
  function startAfresh() {
    setAll({});
    setRound(round + 1);
    again();
  }
  const field = (setting) => html`
    <${Field}
      key="${setting.key} ${round}"
      setting=${setting}
      proposed=${set[setting.key]}
      scope=${params.chat ? "chat" : "all"}
      choices=${setting.key === "persona.text" && data.personas}
      problem=${preview.error?.key === setting.key && preview.error.message}
      onChange=${(value) => setOne(setting.key, value)}
    />
  `;
  const section = ([name, settings]) => html`
    <${Panel} key=${name} title=${capital(words(name)) || "General"}>${settings.map(field)}<//>
  `;
  const sections = Map.groupBy(data.settings.filter(isWanted(params, set)), ({ section }) => section);
  return html`
    <${Scope} chat=${params.chat} set=${params.set} />
    <div class="tuning">
      <div class="settings">
        <${Finder} settings=${data.settings} params=${params} change=${change} />
        ${[...sections].map(section)}
        ${sections.size === 0 && html`
          <div class="card"><${Empty} icon="search" title="No setting fits">Try another word, or all sections.<//></div>
        `}
      </div>
      <aside>
        ${isOwner && html`
          <${Review}
            chat=${params.chat}
            set=${set}
            settings=${data.settings}
            revision=${data.revision}
            preview=${preview}
            onDone=${startAfresh}
          />
        `}
        ${isLive && html`<${History} revision=${data.revision} onChange=${startAfresh} />`}
      </aside>
    </div>
  `;
}

function isWanted({ q = "", section, changed }, set) {
  const wanted = q.trim().toLowerCase();
  return (setting) =>
    `${setting.key} ${words(setting.key)} ${setting.help}`.toLowerCase().includes(wanted) &&
    (!section || setting.section === section) &&
    (!changed || setting.origin !== "default" || setting.key in set);
}

function Scope({ chat, set }) {
  if (chat) return html`<${OneChat} chat=${chat} set=${set} />`;
  return html`
    <${Heading} title="Settings for all chats" below="To tune one chat alone, open it and choose “Tune this chat”." />
  `;
}

function OneChat({ chat, set }) {
  const { data } = useRoute("chat", { key: chat, limit: 1 }, 5); // an erasure can take its title
  return html`
    <${Heading}
      above=${html`<a class="link" href=${link("chat", { chat })}><${Icon} name="back" />The chat</a>`}
      title=${html`Settings for <bdi>${data ? titleOf(data.chat) : "one chat"}</bdi>`}
      below=${html`They override those <a href=${link("tune", { set })}>for all chats</a>.`}
    />
  `;
}

function Finder({ settings, params, change }) {
  const sections = [...new Set(settings.map(({ section }) => section))].filter(Boolean);
  return html`
    <div class="buttons">
      <${Search} label="Search settings" value=${params.q} onChange=${(q) => change({ q })} />
      <select
        class="chip"
        aria-label="Section"
        value=${params.section ?? ""}
        onChange=${({ target }) => change({ section: target.value })}
      >
        <option value="">all sections</option>
        ${sections.map((name) => html`<option value=${name}>${words(name)}</option>`)}
      </select>
      <button
        class="chip"
        aria-pressed=${!!params.changed}
        onClick=${() => change({ changed: params.changed ? null : 1 })}
      >
        not at the default
      </button>
    </div>
  `;
}
