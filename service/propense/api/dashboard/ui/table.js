// Tables, and lists that come a page at a time.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { whole } from "../core/format.js";
import { slot } from "./blocks.js";
import { button } from "./controls.js";

/** Each column is `[heading, cell(row), kind]`. The kind is a class, such as `number`. */
export function table(label, columns, rows, { rowClass } = {}) {
  const shown = columns.filter(Boolean);
  const heading = ([text, , kind]) => h("th", { scope: "col", class: kind }, text);
  const line = (row) =>
    h(
      "tr",
      { class: rowClass?.(row) },
      shown.map(([, cell, kind]) => h("td", { class: kind }, cell(row))),
    );
  return scroller(label, h("table", h("thead", h("tr", shown.map(heading))), h("tbody", rows.map(line))));
}

/** Wide content scrolls inside this, by keyboard too, and never widens the page. */
export const scroller = (label, content) =>
  h("div.scroller", { role: "group", "aria-label": label, tabindex: 0 }, content);

/** A cell of the user's data, exactly as it is stored. */
export const dataCell = (value) => (value === null ? h("span.faint", "–") : [value].flat().join(", "));

/** `load({offset, limit})` gives `{items, total}`. `refresh()` loads the page again, `restart()` the first. */
export function paged({ load, render, size = 25, whenEmpty, noun = "page" }) {
  const body = slot();
  const place = h("span.muted", { role: "status" });
  let offset = 0;
  let total = 0;
  const turn = (pages) => {
    const wanted = offset + pages * size;
    if (wanted < 0 || wanted >= total) return;
    offset = wanted;
    return refresh();
  };
  const previous = button("Previous", () => turn(-1), { name: `Previous ${noun}` });
  const next = button("Next", () => turn(1), { name: `Next ${noun}` });
  const pager = h("div.pager", { hidden: true }, place, previous, next);
  const refresh = () =>
    body.load(async () => {
      const from = offset;
      const page = await load({ offset: from, limit: size });
      total = page.total;
      pager.hidden = total <= size && from === 0;
      previous.ariaDisabled = from === 0;
      next.ariaDisabled = from + size >= total;
      fill(place, `${whole(from + 1)}–${whole(from + page.items.length)} of ${whole(total)}`);
      return total ? render(page.items) : (whenEmpty ?? h("p.muted", "Nothing matches."));
    });
  const restart = () => {
    offset = 0;
    return refresh();
  };
  refresh();
  return Object.assign(h("div.stack", body, pager), { refresh, restart });
}

/** One of the API's lists. */
export const pagedList = (path, query, options) =>
  paged({ load: (page) => get(path, { ...query, ...page }), ...options });

/** Items at hand. With `search: {label, text(item)}`, a list of more than one page gets a search box. */
export function pagedItems(items, { search, size = 25, ...options }) {
  const box = h("input.search", {
    type: "search",
    placeholder: search?.label,
    "aria-label": search?.label,
    oninput: () => pages.restart(),
    // Enter must not send the form that the list stands in.
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  const matching = () => {
    const wanted = box.value.trim().toLowerCase();
    return wanted ? items.filter((item) => search.text(item).toLowerCase().includes(wanted)) : items;
  };
  const load = ({ offset, limit }) => {
    const found = matching();
    return { items: found.slice(offset, offset + limit), total: found.length };
  };
  const pages = paged({ load, size, ...options });
  if (search && items.length > size) pages.prepend(box);
  return Object.assign(pages, { matching });
}
