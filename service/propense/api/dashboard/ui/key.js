// Asks for an API key.

import { useKey } from "../core/api.js";
import { h } from "../core/dom.js";
import { field, form } from "./controls.js";

export function keyForm(onAccepted, beside) {
  const input = h("input", { type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  const signIn = async () => {
    const key = input.value.trim();
    if (!/^[ -~]+$/.test(key)) throw new Error("A key has only plain letters, digits and signs. Paste it again.");
    await useKey(key).catch((error) => {
      throw new Error(error.message);
    });
    onAccepted();
  };
  return form(field("API key", input, "It is kept in this tab until you close it."), "Sign in", signIn, { beside });
}
