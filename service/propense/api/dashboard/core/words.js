// The API's terms in plain words.

import { counted, finePercent, listed, number } from "./format.js";

export const TASKS = {
  binary: "Yes or no",
  multiclass: "One of several classes",
  multilabel: "Several yes/no outcomes",
  regression: "Number",
};

export const JOB_KINDS = { train: "Training", evaluate: "Evaluation", score: "Batch scoring", campaign: "Campaign" };

export const COMPARISONS = {
  eq: "is",
  in: "is one of",
  lt: "is below",
  lte: "is at most",
  gt: "is above",
  gte: "is at least",
};
export const DATE_COMPARISONS = {
  ...COMPARISONS,
  lt: "is before",
  lte: "is on or before",
  gt: "is after",
  gte: "is on or after",
};

export const isIsoDate = (value) => /^\d{4}-\d\d-\d\d/.test(value);

/** Probabilities read best as percentages. */
export const scoreFormat = (model) => (model.task === "regression" ? number : finePercent);

/** A single number leaves a policy nothing to choose between. */
export const selects = (model) => model.task !== "regression" || model.outputs.length > 1;

/** Of a binary target's two labels, only the positive one (the last) is of interest. */
export const outputsOfInterest = (model) => (model.task === "binary" ? model.outputs.slice(1) : model.outputs);

export const refOf = (model) => `${model.name}@${model.version}`;
export const isLive = (model) => model.aliases.includes("production");

export function describeWhere(where = {}) {
  const conditions = Object.entries(where).flatMap(([column, condition]) =>
    Object.entries(condition).map(([comparison, value]) => {
      const words = isIsoDate(value) ? DATE_COMPARISONS : COMPARISONS;
      return `${column} ${words[comparison]} ${listed([value].flat().map(String))}`;
    }),
  );
  return conditions.length ? `rows where ${conditions.join(" and ")}` : "all rows";
}

export function describePolicy(policy, model) {
  const score = scoreFormat(model);
  const rule = {
    max: () => "The highest score",
    top_k: () => `The ${counted(policy.k, "highest score")}`,
    threshold: () =>
      typeof policy.value === "number"
        ? `Scores above ${score(policy.value)}`
        : "Scores above each output's own cutoff",
    percent_of_max: () => `Scores of at least ${number(policy.percent)}% of the highest`,
    expected_value: () => "Offers that are expected to earn more than they cost",
  }[policy.type]();
  return [
    rule,
    policy.limit !== undefined && `at most ${policy.limit}`,
    policy.min_score !== undefined && `nothing if the best is under ${score(policy.min_score)}`,
    policy.min_margin !== undefined && `nothing if the lead is under ${score(policy.min_margin)}`,
    policy.exclude && `never ${listed(policy.exclude, 3)}`,
  ]
    .filter(Boolean)
    .join(", ");
}
