import { get, put, remove, v1 } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { reload } from "../core/links.js";
import { card, later, toast } from "../ui/blocks.js";
import { button, field, form, select, textInput } from "../ui/controls.js";

const USUAL = [
  ["0 3 * * *", "Every night at 3"],
  ["0 3 * * 1", "Every Monday at 3"],
  ["0 3 1 * *", "Monthly, on the 1st at 3"],
];

export function scheduleCard({ name, scheduled }) {
  const path = v1`models/${name}/schedule`;
  const about = "Retrains by the clock, if rows were added to its dataset.";
  return card(
    { title: "Schedule", about },
    later(async () => editor(path, scheduled ? await get(path) : null)),
  );
}

function editor(path, schedule) {
  const cron = textInput({ required: true, value: schedule?.cron ?? USUAL[1][0] });
  const isUsual = USUAL.some(([line]) => line === cron.value);
  const usual = select([...USUAL, ["", "Other"]], isUsual ? cron.value : "", {
    onchange: () => (cron.value = usual.value),
  });
  cron.addEventListener("input", () => (usual.value = ""));
  const zone = textInput({
    required: true,
    value: schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  const change = (call, message) => async () => {
    await call();
    toast(message);
    reload();
  };
  const last = schedule?.last_firing;
  const body = [
    h("div.fields", field("When", usual), field("As a cron line", cron), field("Time zone", zone)),
    last && h("p.muted", `${moment(last.at)}: ${last.outcome}`),
  ];
  const save = change(() => put(path, { cron: cron.value, timezone: zone.value }), "The schedule is set.");
  const stop =
    schedule &&
    button(
      "Stop the schedule",
      change(() => remove(path), "The schedule is removed."),
    );
  return form(body, schedule ? "Change the schedule" : "Set the schedule", save, { kind: "plain", beside: stop });
}
