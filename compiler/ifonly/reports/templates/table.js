// The table of rows. Only one page of it is ever in the document, so its length hardly matters.
"use strict";

const PAGE = 50;
const [ROW, ID, STATUS] = [0, 1, 2];
const find = (selector) => document.querySelector(selector);
const headings = [...document.querySelectorAll("table.rows th")];
const badges = new Map([...find("#status").options].map((each) => [each.value, each.text]));
const collator = new Intl.Collator(undefined, { numeric: true });

const rows = [...document.querySelectorAll("script.block")].flatMap((script) => {
  const { lines, cards } = JSON.parse(script.textContent);
  return lines.map((line, place) => {
    const words = [line[ROW], line[ID], badges.get(line[STATUS]), ...line.slice(5)];
    return { line, cards, place, text: ` ${words.join(" ").toLowerCase()}` };
  });
});
let matches = rows;
let first = 0;

if (!rows.some((row) => row.line[ID])) headings.splice(ID, 1)[0].remove();

async function cardOf(row) {
  const bytes = Uint8Array.from(atob(row.cards), (char) => char.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).json())[row.place];
}

async function toggle(tableRow, row) {
  const button = tableRow.querySelector("button");
  const opens = button.getAttribute("aria-expanded") !== "true";
  button.setAttribute("aria-expanded", opens);
  if (!opens) return tableRow.nextElementSibling.remove();
  const detail = document.createElement("tr");
  detail.className = "detail";
  tableRow.after(detail);
  const cell = detail.insertCell();
  cell.colSpan = headings.length;
  cell.innerHTML = await cardOf(row); // escaped when the page was written
}

function cellContent(field, value) {
  if (field !== ROW && field !== STATUS) return String(value ?? "");
  const element = document.createElement(field === ROW ? "button" : "span");
  element.textContent = field === ROW ? value : badges.get(value);
  if (field === ROW) element.setAttribute("aria-expanded", false);
  else element.className = `badge ${value}`;
  return element;
}

function show(start) {
  first = start;
  const body = find("table.rows tbody");
  const page = matches.slice(first, first + PAGE);
  body.replaceChildren();
  for (const row of page) {
    const tableRow = body.insertRow();
    for (const heading of headings) {
      const field = Number(heading.dataset.field);
      const cell = tableRow.insertCell();
      cell.className = heading.className;
      cell.append(cellContent(field, row.line[field]));
    }
    tableRow.addEventListener("click", () => toggle(tableRow, row));
  }
  const count = (number) => number.toLocaleString("en");
  const among = matches.length < rows.length ? ` that match, among ${count(rows.length)}` : "";
  find("#shown").textContent = page.length
    ? `${count(first + 1)} to ${count(first + page.length)} of ${count(matches.length)}${among}`
    : "No row matches";
  find("#previous").disabled = first === 0;
  find("#next").disabled = first + PAGE >= matches.length;
}

// A search word must not start in the middle of a word, so that "male" does not find "female".
function patternFor(word) {
  const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return new RegExp(/^[a-z]/.test(word) ? `(?<![a-z])${escaped}` : escaped);
}

function filter() {
  const patterns = find("#search").value.toLowerCase().split(/\s+/).map(patternFor);
  const status = find("#status").value;
  matches = rows.filter(
    (row) => (!status || row.line[STATUS] === status) && patterns.every((each) => each.test(row.text)),
  );
  show(0);
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const field = Number(heading.dataset.field);
  for (const each of headings) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  rows.sort(({ line: { [field]: left } }, { line: { [field]: right } }) => {
    if (left === null || right === null) return (left === null) - (right === null);
    return sign * (typeof left === "number" ? left - right : collator.compare(left, right));
  });
  filter();
}

find("#search").addEventListener("input", filter);
find("#status").addEventListener("change", filter);
find("#previous").addEventListener("click", () => show(first - PAGE));
find("#next").addEventListener("click", () => show(first + PAGE));
for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));
filter();
