// A drop zone. Where the server finds the file ambiguous, each reading that it offers is a button.

import { upload } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { disclosure, failure, notice, sentence } from "../ui/blocks.js";
import { button, field, select, textInput } from "../ui/controls.js";
import { icon } from "../ui/icons.js";

const READINGS = {
  date_order: { dmy: "Day first: 01/02 is 1 February", mdy: "Month first: 01/02 is 2 January", ymd: "Year first" },
  decimal: { ".": "A point marks decimals: 1,234.5", ",": "A comma marks decimals: 1.234,5" },
  ragged: { pad: "Fill short rows with gaps", skip: "Leave those rows out" },
  duplicates: { rename: "Number the repeated names" },
  header: { none: "There are no column names" },
};

function describeReading(option, choice) {
  return READINGS[option]?.[choice] ?? (option === "header" ? `The column names are in row ${choice}` : choice);
}

/** `query` is sent with every file, and `onStored` gets the dataset. */
export function uploader({ path = "v1/datasets", query = {}, keepsName = false, signal, onStored }) {
  const status = h("div.slot");
  const options = readingOptions();
  let sending = new AbortController();

  async function send(file, settled = {}) {
    sending.abort();
    sending = new AbortController();
    const stop = AbortSignal.any([signal, sending.signal]);
    const bar = h("progress", { max: 1, value: 0, "aria-label": "Upload" });
    const text = h("span", `Sending ${file.name}`);
    const onProgress = (share) => {
      if (share < 1) bar.value = share;
      else bar.removeAttribute("value");
      fill(text, share < 1 ? `Sending ${file.name}: ${percent(share)}` : `Reading ${file.name}`);
    };
    const cancel = () => {
      sending.abort();
      fill(status);
    };
    fill(status, h("div.progress-line", { role: "status" }, text, bar, button("Cancel", cancel)));
    const name = keepsName ? null : file.name.replace(/\.[a-z]+(\.gz)?$/i, "").slice(0, 200);
    try {
      const dataset = await upload(
        path,
        file,
        { name, ...query, ...options.read(), ...settled },
        { onProgress, signal: stop },
      );
      fill(status);
      onStored(dataset);
    } catch (error) {
      if (stop.aborted) return;
      fill(
        status,
        error.problem?.choices ? question(error, (answer) => send(file, { ...settled, ...answer })) : failure(error),
      );
    }
  }

  const onchange = ({ target }) => {
    if (target.files.length) send(target.files[0]);
    // So that the same file, once mended, can be chosen again.
    target.value = "";
  };
  const hover = (isOver) => () => zone.classList.toggle("over", isOver);
  const ondrop = ({ dataTransfer }) => {
    zone.classList.remove("over");
    if (dataTransfer.files.length) send(dataTransfer.files[0]);
  };
  const zone = h(
    "label.drop",
    { ondragover: hover(true), ondragleave: hover(false), ondrop },
    h("input.unseen", { type: "file", "aria-label": "Choose a file", onchange }),
    icon("upload"),
    h("strong", "Drop a file here, or choose one"),
    h("small", "CSV, Excel, Parquet or JSON"),
  );
  return h("div.stack", zone, status, options);
}

function question({ message, problem: { option, choices } }, answer) {
  const reading = (choice) => button(describeReading(option, choice), () => answer({ [option]: choice }));
  return notice(
    "warning",
    "This file can be read in more than one way",
    h("p", sentence(message)),
    h("div.actions", choices.map(reading)),
  );
}

function readingOptions() {
  const auto = (option) => select([["", "Tell from the file"], ...Object.entries(READINGS[option])]);
  const inputs = {
    missing: textInput(),
    type: textInput(),
    header: textInput(),
    decimal: auto("decimal"),
    date_order: auto("date_order"),
  };
  const element = disclosure(
    "Reading options",
    h(
      "div.fields",
      field("Values that mean “missing”", inputs.missing, "Such as -200. Separate several with ;"),
      field("Column types", inputs.type, "Such as zip:category. Separate several with ;"),
      field("Row of the column names", inputs.header, "A number, or none"),
      field("Decimals", inputs.decimal),
      field("Dates", inputs.date_order),
    ),
  );
  const pieces = (input) =>
    input.value
      .split(";")
      .map((piece) => piece.trim())
      .filter(Boolean);
  element.read = () => Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, pieces(input)]));
  return element;
}
