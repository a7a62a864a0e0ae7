// The header's buttons: the API key, and light or dark.

import { forgetKey, hasKey } from "../core/api.js";
import { reload } from "../core/links.js";
import { toast } from "../ui/blocks.js";
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { keyForm } from "../ui/key.js";

const THEME = "propense.theme";

export function headerTools() {
  addEventListener("keyneeded", askForKey);
  const root = document.documentElement;
  root.dataset.theme =
    localStorage.getItem(THEME) ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  const flip = () => {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    localStorage.setItem(THEME, root.dataset.theme);
  };
  return [
    button(null, flip, { kind: "quiet", symbol: "theme", name: "Light or dark" }),
    button(null, askForKey, { kind: "quiet", symbol: "key", name: "API key" }),
  ];
}

function askForKey() {
  openDialog("API key", (close) => {
    const accepted = () => {
      close();
      toast("The key was accepted.");
    };
    const signOut = () => {
      forgetKey();
      reload();
    };
    return keyForm(accepted, hasKey() && button("Sign out", signOut));
  });
}
