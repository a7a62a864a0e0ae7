import { plot } from "../charts/plot.js";

export function learningCurve(curve) {
  const members = [...Map.groupBy(curve, ({ member }) => member).values()];
  const line = (name, tone, key) => (points) => ({
    name,
    tone,
    points: points.filter((point) => point[key] !== null).map((point) => [point.epoch, point[key]]),
  });
  const series = [
    ...members.map(line("Training rows", "accent", "train_loss")),
    ...members.map(line("Validation rows", "second", "validation_loss")),
  ];
  return plot({
    label: "Learning curve",
    series: series.filter(({ points }) => points.length),
    x: { label: "Epoch", whole: true },
    y: { label: "Loss (lower is better)" },
  });
}
