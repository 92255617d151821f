"use strict";
// Laying out thousands of rows takes a browser a second, so the table holds this many until all are asked for.
let limit = 200;

const [table, search, matches, all] = ["table", "search", "matches", "all"].map((id) => document.getElementById(id));
const body = table.tBodies[0];
const headings = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator(undefined, { numeric: true });
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
const rows = [...body.rows].map((element) => {
  const cells = [...element.cells];
  return {
    element,
    text: fold(cells.map((cell) => cell.textContent).join(" ")),
    keys: cells.map((cell) => (cell.dataset.value ? Number(cell.dataset.value) : cell.textContent)),
  };
});

function show() {
  const words = fold(search.value).split(/\s+/);
  const found = rows.filter((row) => words.every((word) => row.text.includes(word)));
  body.replaceChildren(...found.slice(0, limit).map((row) => row.element));
  all.hidden = found.length <= limit;
  matches.textContent = `${all.hidden ? "" : `first ${limit} of `}${found.length}`;
}

function sortBy(column) {
  const sign = headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach((heading) => heading.removeAttribute("aria-sort"));
  headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));
  rows.sort((a, b) => sign * compare(a.keys[column], b.keys[column]));
  show();
}

function showAll() {
  limit = Infinity;
  show();
}

headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
search.addEventListener("input", show);
all.addEventListener("click", showAll);
addEventListener("beforeprint", showAll);
search.hidden = false;
sortBy(0);
