// Modal dialogs. The browser keeps the focus inside, closes them on Escape, and returns the focus afterwards.

import { h } from "../core/dom.js";
import { button, form } from "./controls.js";

/** `build` gets a function that closes the dialog, and a signal that fires when it closes. */
export function openDialog(title, build) {
  const open = new AbortController();
  const close = () => dialog.close();
  const onclose = () => {
    open.abort();
    dialog.remove();
  };
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose },
    h("header", h("h2", title), button(null, close, { kind: "quiet", symbol: "close", name: "Close" })),
    h("div.stack", build(close, open.signal)),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/** Asks before a step that changes what is served, or that cannot be undone. */
export function confirmThen({ title, body, label, kind = "primary" }, run) {
  openDialog(title, (close) => {
    const confirmed = async () => {
      await run();
      close();
    };
    return form(body, label, confirmed, { kind, beside: button("Cancel", close) });
  });
}
