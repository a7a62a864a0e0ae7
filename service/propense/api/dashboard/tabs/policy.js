// The policy contest.

import { post, put, v1 } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { finePercent, money, number, ratio, whole } from "../core/format.js";
import { links } from "../core/links.js";
import { describePolicy, refOf } from "../core/words.js";
import { bars } from "../charts/bars.js";
import { economicsFields } from "../parts/economics.js";
import { badge, card, nextSteps, noteList, notice, sentence, toast } from "../ui/blocks.js";
import { button, choices, field, form, numberIn, numberInput } from "../ui/controls.js";
import { table } from "../ui/table.js";

const OBJECTIVES = [
  ["f1", "Right offers", "The best balance of hits and misses (F1)"],
  ["profit", "Profit", "The margins of purchases, less the cost of offers"],
];

export function policyTab(model) {
  const inUse = h("strong");
  const showInUse = (policy) => fill(inUse, describePolicy(policy, model));
  showInUse(model.policy);
  const economics = economicsFields(model);
  const adapt = () => (economics.hidden = objective.chosen() !== "profit");
  const objective = choices(
    "Aim for",
    OBJECTIVES,
    model.objective?.objective ?? (model.task === "regression" ? "profit" : "f1"),
    adapt,
  );
  adapt();
  const cap = numberInput({ min: 0.001, placeholder: "No limit", value: model.objective?.max_offers_per_row });
  const results = h("div.stack");
  const path = v1`models/${refOf(model)}/policies/compare`;
  const compare = async () => {
    const request = {
      objective: objective.chosen(),
      max_offers_per_row: numberIn(cap),
      ...(!economics.hidden && economics.read()),
    };
    const contest = await post(path, request);
    // The winner is stored with its objective, so that retraining tunes it again.
    const use = async (entry) => {
      await (entry === contest.results[0]
        ? post(path, { ...request, adopt: true })
        : put(v1`models/${refOf(model)}/policy`, entry.policy));
      showInUse(entry.policy);
      toast(`Version ${model.version} now uses: ${entry.name}.`);
    };
    fill(results, report(model, contest, use)).scrollIntoView({ behavior: "smooth" });
  };
  const about = "Each policy is tuned on one set of held-out rows, and measured on another.";
  return [
    notice("info", null, h("p", "The policy turns scores into offers. In use now: ", inUse)),
    card(
      { title: "Find the best policy", about },
      form(
        [objective, economics, h("div.fields", field("Most offers per customer, on average", cap))],
        "Compare policies",
        compare,
      ),
    ),
    results,
  ];
}

function report(model, contest, use) {
  const { results, baselines, objective } = contest;
  const [key, format, title] =
    objective.objective === "profit" ? ["profit", money, "Profit per customer"] : ["f1", ratio, "F1"];
  const entries = [...results, ...baselines];
  const tone = (entry) => (entry === results[0] ? "accent" : baselines.includes(entry) ? "guide" : "soft");
  const bar = (entry) => ({
    label: entry.name,
    value: entry.test[key],
    text: format(entry.test[key]),
    interval: entry.interval,
    tone: tone(entry),
  });
  const measure = (label, name, show) => [label, (entry) => show(entry.test[name]), "number"];
  const marks = (entry) => [
    entry === results[0] && badge("best", "good"),
    baselines.includes(entry) && badge("baseline"),
    !entry.within_cap && badge("over the limit", "warning"),
  ];
  const columns = [
    [
      "Policy",
      (entry) => [h("strong", entry.name), " ", marks(entry), h("small", describePolicy(entry.policy, model))],
      "wraps",
    ],
    measure(title, key, format),
    measure("Offers each", "offers_per_row", number),
    measure("Precision", "precision", finePercent),
    measure("Recall", "recall", finePercent),
    measure("Hit rate", "hit_rate", finePercent),
    [
      "Use",
      (entry) => button("Use this policy", () => use(entry), { kind: entry === results[0] ? "primary" : "plain" }),
    ],
  ];
  return [
    card(
      { title: "Results", about: `${title} on ${whole(contest.test_rows)} test rows, with 95% intervals.` },
      notice(contest.clear_winner ? "good" : "info", null, h("p", sentence(contest.verdict))),
      bars(title, entries.map(bar)),
      table("Policies", columns, entries),
      noteList(contest.notes),
    ),
    nextSteps([
      "Score a list",
      "Apply the policy to your customers, or plan a campaign",
      links.model(model.name, "offers", model.version),
    ]),
  ];
}
