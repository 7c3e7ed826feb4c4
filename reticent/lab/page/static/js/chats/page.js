// All chats, a page at a time. The server searches and sorts them.

import { link } from "../lib/address.js";
import { ago, cost, counted, listed, number, percent, titleOf } from "../lib/format.js";
import { Avatar, Empty, Heading, Loading, Notice, Search } from "../lib/parts.js";
import { useRoute, useSession } from "../lib/server.js";
import { html } from "../lib/view.js";

const PAGE = 50;
const flagged = (kind, count) => (count ? html`<span class="tag ${kind}">${number(count)}</span>` : "0");
const COLUMNS = {
  activity: ["Last active", (chat) => ago(chat.last_ts)],
  messages: ["Messages", (chat) => number(chat.messages)],
  share: ["Bot's share", (chat) => percent(chat.share)],
  waiting: ["Waiting", (chat) => flagged("warn", chat.waiting)],
  failures: ["Failures", (chat) => flagged("bad", chat.failures)],
  cost: ["Cost", (chat) => cost(chat.cost)],
};

export function ChatsPage({ params, change }) {
  const { bot, title, isLive } = useSession();
  const { q, sort = "activity", order = "desc" } = params;
  const offset = Number(params.offset) || 0;
  const { data, error } = useRoute("chats", { search: q, sort, order, offset, limit: PAGE }, 2);
  const below = isLive
    ? html`Open one to see why <bdi>${bot || "the bot"}</bdi> spoke or kept quiet, and to correct it.`
    : html`What <bdi>${bot || "the bot"}</bdi> would do in <bdi>${title}</bdi>. Nothing is called or sent.`;
  const sortBy = (name) =>
    change({ sort: name, order: name === sort && order === "desc" ? "asc" : null, offset: null });
  return html`
    <${Heading} title="Chats" below=${below}>
      <${Search} label="Search chats" value=${q} onChange=${(text) => change({ q: text, offset: null })} />
    <//>
    ${data?.indexing && html`<${Notice}>The log is still being read, so the figures will grow.<//>`}
    <section class="card">
      ${!data && html`<${Loading} error=${error} />`}
      ${data?.total === 0 && html`<${NoChats} q=${q} />`}
      ${data?.total > 0 && html`
        <${Table} chats=${data.chats} sort=${sort} order=${order} sortBy=${sortBy} />
        <${Pager} offset=${offset} total=${data.total} change=${change} />
      `}
    </section>
  `;
}

function Table({ chats, sort, order, sortBy }) {
  const heading = ([name, [label]]) => html`
    <th aria-sort=${name === sort ? `${order}ending` : null}>
      <button onClick=${() => sortBy(name)}>${label}</button>
    </th>
  `;
  const row = (chat) => html`
    <tr key=${chat.key}>
      <th scope="row">
        <a href=${link("chat", { chat: chat.key })}>
          <${Avatar} name=${titleOf(chat)} id=${chat.chat} />
          <span>
            <bdi>${titleOf(chat)}</bdi>
            <small>${listed(chat.private && "private", chat.source, titleOf(chat) !== chat.chat && chat.chat)}</small>
          </span>
        </a>
      </th>
      ${Object.values(COLUMNS).map(([label, cell]) => html`<td data-label=${label}>${cell(chat)}</td>`)}
    </tr>
  `;
  return html`
    <table class="chats">
      <thead><tr><th>Chat</th>${Object.entries(COLUMNS).map(heading)}</tr></thead>
      <tbody>${chats.map(row)}</tbody>
    </table>
  `;
}

function Pager({ offset, total, change }) {
  const turn = (label, to) => {
    const exists = to > -PAGE && to < total;
    const onClick = () => exists && change({ offset: Math.max(0, to) || null });
    return html`<button class="button small" aria-disabled=${!exists} onClick=${onClick}>${label}</button>`;
  };
  if (total <= PAGE && !offset) return html`<p class="pager"><output>${counted(total, "chat")}</output></p>`;
  return html`
    <p class="pager">
      <output>${number(offset + 1)} to ${number(Math.min(total, offset + PAGE))} of ${counted(total, "chat")}</output>
      ${turn("Previous", Math.min(offset, total) - PAGE)} ${turn("Next", offset + PAGE)}
    </p>
  `;
}

function NoChats({ q }) {
  const { isOwner, isLive } = useSession();
  if (q) return html`<${Empty} icon="search" title="No chat has that in its title or id">Try fewer letters.<//>`;
  return html`
    <${Empty} icon="chats" title="No chats yet">
      <p>${isLive ? "Add the bot to a group and write something there." : "This log holds no messages."}</p>
      ${isOwner && html`<a class="button primary" href=${link("try")}>Try the bot here first</a>`}
    <//>
  `;
}
