// Retraining, promoting and rolling back, and the drift that calls for them.

import { get, post, put, remove, v1 } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment, number } from "../core/format.js";
import { go, links, reload } from "../core/links.js";
import { describePolicy, isLive, refOf, selects } from "../core/words.js";
import { driftReport } from "../parts/drift.js";
import { gateReport } from "../parts/findings.js";
import { describeHeadline } from "../parts/lists.js";
import { rowsPicker } from "../parts/rows-picker.js";
import { scheduleCard } from "../parts/schedule.js";
import { badge, card, later, sentence, slot, toast } from "../ui/blocks.js";
import { button, field, select, textInput } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { pagedList, table } from "../ui/table.js";

const WINDOWS = [
  ["24", "The last day"],
  ["168", "The last week"],
  ["720", "The last 30 days"],
];

export function versionsTab(model, summary) {
  const { name } = model;
  const hasLive = summary.version !== null;
  const columns = [
    [
      "Version",
      (each) => [
        h("a", { href: links.model(name, "quality", each.version) }, `Version ${each.version}`),
        " ",
        each.aliases.map(aliasBadge),
      ],
    ],
    ["Made", (each) => moment(each.created_at)],
    ["Loss on its own test rows", (each) => number(each.headline?.loss), "number"],
    ["Against the average", (each) => describeHeadline(each.headline)],
    selects(model) && ["Policy", (each) => describePolicy(each.policy, model), "wraps"],
    [
      "Actions",
      (each) =>
        !isLive(each) &&
        h(
          "div.actions",
          button("Make live", () => askToPromote(each)),
          button("Delete", () => askToDelete(refOf(each), reload), { kind: "quiet" }),
        ),
    ],
  ];
  const tools = [
    button("Roll back", () => askToRollBack(name), { disabled: !hasLive || summary.version_count < 2 }),
    button("Retrain", () => askToRetrain(name), { kind: "primary", disabled: !hasLive }),
  ];
  const about = "A retrained version goes live only if it beats the live one on rows that neither has seen.";
  return [
    card(
      { title: "Versions", about, tools },
      pagedList(
        v1`models/${name}/versions`,
        {},
        { size: 8, noun: "versions", render: (page) => table("Versions", columns, page) },
      ),
    ),
    summary.latest_version > 1 && later(() => latestVerdict(name, summary.latest_version)),
    h("div.pair", driftCard(model), scheduleCard(summary)),
    card(
      "History",
      pagedList(
        v1`models/${name}/history`,
        {},
        { size: 8, noun: "events", render: (page) => table("History", HISTORY, page) },
      ),
    ),
    h(
      "div",
      button("Delete this model", () => askToDelete(name, () => go(links.models)), { kind: "quiet" }),
    ),
  ];
}

const aliasBadge = (alias) => (alias === "production" ? badge("live", "good") : badge(alias));

const HISTORY = [
  ["When", (event) => moment(event.at)],
  ["Who", (event) => event.actor],
  [
    "What",
    ({ action, version, alias }) => `${action.replace("_", " ")}, version ${version}${alias ? ` (${alias})` : ""}`,
  ],
  ["Why", (event) => sentence(event.reason ?? ""), "wraps"],
];

async function latestVerdict(name, version) {
  const { gate } = (await get(v1`models/${`${name}@${version}`}`)).findings;
  return gate && card(`The verdict on version ${version}`, gateReport(gate));
}

function driftCard(model) {
  const report = slot();
  const load = () =>
    report.load(async () => driftReport(await get(v1`models/${refOf(model)}/drift`, { hours: period.value })));
  const period = select(WINDOWS, "168", { "aria-label": "Period", onchange: load });
  load();
  return card({ title: "Drift", about: "Live predictions against the training rows.", tools: period }, report);
}

async function askToRetrain(name) {
  const live = await get(v1`models/${name}`);
  const { items } = await get("v1/datasets", { limit: 500 });
  const family = items
    .toReversed()
    .reduce((ids, { id, parent }) => (ids.includes(parent) ? [id, ...ids] : ids), [live.dataset]);
  const rows = await rowsPicker({ chosen: family[0], where: live.request.where, model: name });
  confirmThen(
    { title: `Retrain ${name}`, body: [h("p.muted", "With the live version's settings."), rows], label: "Retrain" },
    async () => {
      go(links.job((await post(v1`models/${name}/retrain`, rows.read())).id));
    },
  );
}

function askWithReason(question, text, change) {
  const reason = textInput({ maxlength: 1000 });
  confirmThen(
    { ...question, body: [h("p", text), field("Reason", reason, "Optional; it is kept in the history")] },
    async () => {
      const { name, version } = await change({ reason: reason.value || undefined });
      toast(`Version ${version} is live.`);
      go(links.model(name, "versions"));
    },
  );
}

function askToPromote({ name, version }) {
  const promote = (why) => put(v1`models/${name}/aliases/production`, { version, ...why });
  askWithReason(
    { title: `Make version ${version} live?`, label: "Make live" },
    "It answers every prediction from now on, with its own policy.",
    promote,
  );
}

function askToRollBack(name) {
  const rollBack = (why) => post(v1`models/${name}/rollback`, why);
  askWithReason(
    { title: "Roll back?", label: "Roll back" },
    "The version that was live before returns, with its policy.",
    rollBack,
  );
}

function askToDelete(ref, afterwards) {
  const body = h(
    "p",
    ref.includes("@") ? "This cannot be undone." : "All its versions go, and predictions stop. This cannot be undone.",
  );
  confirmThen({ title: `Delete ${ref}?`, body, label: "Delete", kind: "danger" }, async () => {
    await remove(v1`models/${ref}`);
    afterwards();
  });
}
