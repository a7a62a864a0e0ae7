// The pieces that pages are laid out with.

import { fill, h } from "../core/dom.js";
import { icon } from "./icons.js";

export function pageHead({ title, parent, badges, about, actions }) {
  return h(
    "header.page-head",
    h(
      "div",
      parent && h("a.crumb", { href: parent.href }, parent.label),
      h("div.title", h("h1", { tabindex: -1 }, title), badges),
      about && h("p.muted", about),
    ),
    actions && h("div.actions", actions),
  );
}

/** `head` is a title, or `{title, about, tools}`. */
export function card(head, ...body) {
  const { title, about, tools } = typeof head === "string" ? { title: head } : head;
  return h(
    "section.card",
    { "aria-label": title },
    h("header", h("div", h("h2", title), about && h("p.muted", about)), tools && h("div.actions", tools)),
    body,
  );
}

/** `tone` is good, info, warning or error. */
export function notice(tone, title, ...body) {
  const role = tone === "error" ? "alert" : null;
  return h(`div.notice.${tone}`, { role }, icon(tone), h("div", title && h("strong", title), body));
}

/** The server's sentences mark a setting's name with backticks. */
export function sentence(text) {
  return text.split(/`([\w.?=]+)`/).map((piece, index) => (index % 2 ? h("code", piece) : piece));
}

export const noteList = (notes) =>
  notes.length > 0 &&
  h(
    "ul.notes",
    notes.map((note) => h("li", sentence(note))),
  );

/** A refusal for want of a key gets a button, which `header-tools.js` answers. */
export function failure(error) {
  if (error.constructor !== Error && error.status === undefined) console.error(error);
  const askForKey = () => dispatchEvent(new Event("keyneeded"));
  return notice(
    "error",
    null,
    h("p", sentence(error.message)),
    [401, 403].includes(error.status) && h("button.button", { type: "button", onclick: askForKey }, "Enter an API key"),
  );
}

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

/** Each figure is `[label, value, remark]`. */
export function stats(...figures) {
  const tile = ([label, value, remark]) =>
    h("div", h("dt", label), h("dd", h("b", value), remark && h("small", remark)));
  return h("dl.stats", figures.filter(Boolean).map(tile));
}

export function facts(...pairs) {
  return h(
    "dl.facts",
    pairs.filter(Boolean).map(([label, value]) => [h("dt", label), h("dd", value)]),
  );
}

export const empty = (title, text, action) => h("div.empty", h("strong", title), h("p.muted", text), action);

export const loading = (text = "Loading…") => h("div.loading", { role: "status" }, h("span.spinner"), text);

export const disclosure = (title, ...body) => h("details", h("summary", title), h("div.stack", body));

/** Each tab is `[label, href, isCurrent]`. */
export function tabs(entries) {
  const link = ([label, href, isCurrent]) => h("a", { href, "aria-current": isCurrent && "page" }, label);
  return h("nav.tabs", { "aria-label": "Sections" }, entries.map(link));
}

/** Each step is `[label, text, href]`. */
export function nextSteps(...steps) {
  const link = ([label, text, href]) => h("a.step", { href }, h("strong", label, icon("next")), h("span.muted", text));
  return h("nav.steps", { "aria-label": "Next steps" }, steps.filter(Boolean).map(link));
}

/** A place whose content is loaded, maybe many times. Only the latest load shows, however late others end. */
export function slot() {
  const element = h("div.slot");
  let latest = 0;
  element.load = async (produce) => {
    const turn = ++latest;
    if (!element.hasChildNodes()) fill(element, loading());
    element.ariaBusy = "true";
    const content = await Promise.resolve().then(produce).catch(failure);
    if (turn !== latest) return;
    fill(element, content);
    element.ariaBusy = null;
  };
  return element;
}

export function later(produce) {
  const element = slot();
  element.load(produce);
  return element;
}

/** A success leaves by itself; an error stays until it is dismissed or another message replaces it. */
export function toast(outcome) {
  const isError = outcome instanceof Error;
  const dismiss = () => message.remove();
  const message = h(
    "div.toast",
    isError ? failure(outcome) : notice("good", null, outcome),
    h("button.button.quiet", { type: "button", "aria-label": "Dismiss", onclick: dismiss }, icon("close")),
  );
  fill(document.getElementById("toasts"), message);
  if (!isError) setTimeout(dismiss, 5000);
}
