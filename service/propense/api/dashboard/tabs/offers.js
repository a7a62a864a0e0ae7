// Batch scoring and campaign plans.

import { post, v1 } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { go, links } from "../core/links.js";
import { refOf } from "../core/words.js";
import { economicsFields } from "../parts/economics.js";
import { jobTable } from "../parts/lists.js";
import { policyPicker } from "../parts/policy-picker.js";
import { rowsPicker } from "../parts/rows-picker.js";
import { card } from "../ui/blocks.js";
import { choices, field, form, numberIn, numberInput, select } from "../ui/controls.js";
import { pagedList } from "../ui/table.js";

const KINDS = [
  ["score", "Score every row", "Each row's scores, and what the policy selects"],
  ["campaigns", "Plan a campaign", "The most profitable offers within a budget and capacities"],
];

export async function offersTab(model) {
  const campaign = campaignFields(model);
  const policy = policyPicker(model);
  const rows = await rowsPicker({ label: "Customers", model: refOf(model), onDataset: campaign.offerColumns });
  const scoring = h("div", policy);
  const adapt = () => {
    scoring.hidden = kind.chosen() !== "score";
    campaign.hidden = campaign.disabled = !scoring.hidden;
  };
  const kind = choices("What to make", KINDS, "score", adapt);
  adapt();
  const start = async () => {
    const terms = scoring.hidden ? campaign.read() : { policy: policy.read() };
    go(links.job((await post(v1`models/${refOf(model)}/${kind.chosen()}`, { ...rows.read(), ...terms })).id));
  };
  const earlier = (title, jobKind) =>
    card(
      title,
      pagedList(
        "v1/jobs",
        { model: model.name, kind: jobKind },
        { size: 5, noun: title.toLowerCase(), whenEmpty: h("p.muted", "None yet."), render: jobTable },
      ),
    );
  return [
    card("Make a list", form([rows, kind, scoring, campaign], "Start", start)),
    earlier("Earlier scorings", "score"), earlier("Earlier campaigns", "campaign"),
  ];
}

function campaignFields(model) {
  const economics = economicsFields(model, { withCapacity: true });
  const budget = numberInput({ min: 0, placeholder: "No limit" });
  const each = numberInput({ min: 1, step: 1, value: 1 });
  const holdout = numberInput({ min: 0, max: 90, placeholder: "0" });
  const optedOut = select([["", "None"]], "");
  const limits = h(
    "div.fields",
    field("Budget", budget),
    field("Offers per customer", each),
    field("Hold out, in percent", holdout, "They get nothing, so that the effect can be measured"),
    field("Opted-out column", optedOut, "A yes there gets no offer"),
  );
  const element = h("fieldset.stack", limits, economics);
  element.offerColumns = ({ columns }) => {
    const flags = columns.filter(({ type, distinct }) => type === "boolean" || distinct <= 2).map(({ name }) => name);
    // Mailing someone who opted out is worse than an extra click for someone who had not meant this column.
    fill(optedOut, [...select([["", "None"], ...flags]).options]).value =
      flags.find((name) => /opt(ed)?.?out|unsubscribed/i.test(name)) ?? "";
  };
  element.read = () => ({
    ...economics.read(),
    budget: numberIn(budget),
    offers_per_customer: numberIn(each),
    holdout: (numberIn(holdout) ?? 0) / 100,
    opted_out: optedOut.value || undefined,
  });
  return element;
}
