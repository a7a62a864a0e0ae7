import { download, get, v1 } from "../core/api.js";
import { h } from "../core/dom.js";
import { listed, moment } from "../core/format.js";
import { links } from "../core/links.js";
import { isLive, refOf, selects } from "../core/words.js";
import { insideTab } from "../tabs/inside.js";
import { offersTab } from "../tabs/offers.js";
import { policyTab } from "../tabs/policy.js";
import { qualityTab } from "../tabs/quality.js";
import { tryTab } from "../tabs/try.js";
import { versionsTab } from "../tabs/versions.js";
import { badge, pageHead, tabs } from "../ui/blocks.js";
import { button } from "../ui/controls.js";

const TABS = [
  ["quality", "Quality", qualityTab],
  ["inside", "Inside", insideTab],
  ["policy", "Policy", policyTab],
  ["try", "Try it", tryTab],
  ["offers", "Scores and offers", offersTab],
  ["versions", "Versions", versionsTab],
];

export async function modelPage({ id: name, tab, query }) {
  const asked = query.get("version");
  const [summary] = (await get("v1/models", { name })).items;
  const version = asked ?? summary?.version ?? summary?.latest_version;
  const model = await get(v1`models/${version ? `${name}@${version}` : name}`);
  const offered = TABS.filter(([key]) => key !== "policy" || selects(model));
  const [current, , render] = offered.find(([key]) => key === tab) ?? offered[0];
  const save = () => download(v1`models/${refOf(model)}/export`, {}, `${refOf(model)}.json`);
  return [
    pageHead({
      title: model.name,
      parent: { label: "Models", href: links.models },
      badges: [badge(`version ${model.version}`), isLive(model) ? badge("live", "good") : badge("not live", "warning")],
      about: `Predicts ${listed(model.targets, 3)} · ${moment(model.created_at)}`,
      actions: button("Export", save, { symbol: "download" }),
    }),
    tabs(offered.map(([key, label]) => [label, links.model(name, key, asked), key === current])),
    h("div.stack", await render(model, summary)),
  ];
}
