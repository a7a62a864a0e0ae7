import { get, post, v1 } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, links } from "../core/links.js";
import { modelTable } from "../parts/lists.js";
import { card, empty, pageHead } from "../ui/blocks.js";
import { button, field, linkButton, textInput } from "../ui/controls.js";
import { confirmThen } from "../ui/dialog.js";
import { pagedList } from "../ui/table.js";

export async function modelsPage() {
  await get("v1/models", { limit: 1 });
  const train = () => linkButton("Train a model", links.train(), { kind: "primary" });
  const whenEmpty = empty("No models yet", "A model learns from a dataset, and then scores new rows.", train());
  return [
    pageHead({ title: "Models", actions: [button("Import", askForFile, { symbol: "upload" }), train()] }),
    card("All models", pagedList("v1/models", {}, { whenEmpty, render: modelTable })),
  ];
}

function askForFile() {
  const [name, file] = [textInput({ required: true }), h("input", { type: "file", accept: ".json", required: true })];
  confirmThen(
    { title: "Import a model", body: [field("Name", name), field("Exported file", file)], label: "Import" },
    async () => {
      const imported = await post(v1`models/${name.value}/import`, file.files[0]);
      go(links.model(imported.name, "versions"));
    },
  );
}
