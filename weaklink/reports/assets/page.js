"use strict";
// Text from notes, vocabularies and LFs only ever becomes a text node.

const $ = (selector) => document.querySelector(selector);
const data = (name) => JSON.parse($(`#${name}-data`).textContent);
const count = (number) => number.toLocaleString("en");

function make(description, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

function styled(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, value);
  return element;
}

// Calls `sort(heading, sign)` on a click, and shows which way the column now runs.
function onSort(table, sort) {
  for (const button of table.querySelectorAll("thead button")) {
    const heading = button.parentElement;
    button.onclick = () => {
      const was = heading.getAttribute("aria-sort");
      const falling = was ? was === "ascending" : heading.classList.contains("num");
      table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", falling ? "descending" : "ascending");
      sort(heading, falling ? -1 : 1);
    };
  }
}

const collator = new Intl.Collator("en");

function sortableTable(table) {
  onSort(table, (heading, sign) => {
    const value = (row) => row.cells[heading.cellIndex].dataset.value;
    const compare = heading.classList.contains("num") ? (a, b) => a - b : collator.compare;
    const body = table.tBodies[0];
    body.append(...[...body.rows].sort((a, b) => sign * compare(value(a), value(b))));
  });
}

// The accuracy of each LF on each CUI. Only the rows in view become elements.

function accuracyTable() {
  const { lfs, concepts, columns } = data("cells");
  const PAGE = 15;
  const order = Uint32Array.from(columns.lf.keys());
  let shown = PAGE;
  let searchable;

  function row(at) {
    const [cui, name] = concepts[columns.concept[at]];
    const [accuracy, low, high] = ["accuracy", "low", "high"].map((key) => columns[key][at]);
    const bar = make(`span.interval.${accuracy >= 50 ? "good" : "bad"}`);
    const truth = columns.true_accuracy?.[at];
    return make(
      "tr",
      make("td.wrap", name),
      make("td", make("span.cui", cui)),
      make("td", lfs[columns.lf[at]]),
      make("td.num", count(columns.votes[at])),
      make("td.num", `${accuracy}%`),
      make("td.faint", styled(bar, { low: `${low}%`, high: `${high}%`, at: `${accuracy}%` }), `${low}–${high}`),
      truth !== undefined && make("td.num", truth >= 0 && [`${truth}% `, make("span.faint", `of ${count(columns.gold_votes[at])}`)]),
    );
  }

  function draw() {
    const words = $("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) searchable ??= concepts.map((concept) => concept.join(" ").toLowerCase());
    const wanted = words.length && searchable.map((text) => words.every((word) => text.includes(word)));
    const lf = lfs.indexOf($("#lf").value);
    const support = Number($("#support").value);
    const matches = order.filter(
      (at) => columns.votes[at] >= support && (lf < 0 || columns.lf[at] === lf) && (!wanted || wanted[columns.concept[at]]),
    );
    $("#cells tbody").replaceChildren(...Array.from(matches.subarray(0, shown), row));
    $("#matches").textContent = `${count(matches.length)} of ${count(order.length)} rows`;
    $("#more").hidden = matches.length <= shown;
  }

  function ranks(texts) {
    const rank = new Uint32Array(texts.length);
    [...texts.keys()].sort((a, b) => collator.compare(texts[a], texts[b])).forEach((at, place) => (rank[at] = place));
    return rank;
  }

  onSort($("#cells"), ({ dataset: { key } }, sign) => {
    const texts = { lf: lfs, cui: concepts.map(([cui]) => cui), name: concepts.map(([, name]) => name) }[key];
    const rank = texts && ranks(texts);
    const values = texts ? columns[key === "lf" ? "lf" : "concept"].map((at) => rank[at]) : columns[key];
    const absent = (at) => values[at] < 0;
    order.sort((a, b) => absent(a) - absent(b) || sign * (values[a] - values[b]) || a - b);
    draw();
  });
  $("#lf").append(...[...lfs].sort(collator.compare).map((lf) => new Option(lf, lf)));
  for (const id of ["#search", "#lf", "#support"]) $(id).oninput = () => { shown = PAGE; draw(); };
  $("#more").onclick = () => { shown += 100; draw(); };
  draw();
}

// Scenes: text with its candidates. Their fields come in the order of scenes.py and verdicts.py.

function readScene([docId, offset, text, focus, verdicts, gold]) {
  const extent = (spans) => `${spans[0]?.[0]} ${spans.at(-1)?.[1]}`;
  const key = (spans, cui) => `${extent(spans)} ${cui}`;
  const right = new Set(gold?.map(([spans, cui]) => key(spans, cui)));
  const characters = Array.from(text); // offsets count code points
  const items = verdicts.map(([spans, wording, cui, name, probability, accepted, votes, steps]) => (
    { spans, wording, cui, name, probability, accepted, votes, steps, inGold: gold && spans.length ? right.has(key(spans, cui)) : null }
  ));
  const proposed = new Set(items.map(({ spans, cui }) => key(spans, cui)));
  for (const [spans, cui, name] of gold ?? []) {
    if (!spans.length || proposed.has(key(spans, cui))) continue;
    const wording = spans.map(([start, end]) => characters.slice(start - offset, end - offset).join("")).join(" ");
    items.push({ spans, wording, cui, name, inGold: true });
  }
  return { docId, offset, characters, focus, items };
}

function concept(cui, name) {
  return [name && `${name} `, make("span.cui", cui)];
}

function stepsOf(steps) {
  let before = 0;
  return make("div.steps", steps.flatMap(([source, reason, after], at) => {
    const tone = at ? (after >= before ? ".good" : ".bad") : "";
    const [low, high] = [Math.min(before, after), Math.max(before, after)].map((p) => `${100 * p}%`);
    before = after;
    return [make("span", `${source}: `, make("span.faint", reason)), styled(make(`span.move${tone}`), { low, high }), make("span", after.toFixed(2))];
  }));
}

function verdictOf(item, open) {
  const status = item.steps
    ? make(`span.badge${item.accepted ? ".good" : ""}`, `${item.accepted ? "accepted" : "rejected"} ${item.probability.toFixed(2)}`)
    : make("span.badge", "never proposed");
  const truth = item.inGold ? make("span.badge.warn", "gold") : item.inGold === false && item.accepted && make("span.badge.bad", "not in the gold");
  const title = make("div.title", make("span", make("b", item.wording || "The whole document"), " → ", concept(item.cui, item.name)), truth, status);
  if (!item.steps) return make("div.verdict", title);
  const chips = Object.entries(item.votes).flatMap(([lf, score]) => [
    make(`span.chip.${score > 0 ? "good" : "bad"}`, `${score > 0 ? "+" : "−"} ${lf}${Math.abs(score) < 1 ? ` ${Math.abs(score).toFixed(2)}` : ""}`), " ",
  ]);
  const verdict = make("details.verdict", make("summary", title, chips), stepsOf(item.steps));
  verdict.open = open;
  return verdict;
}

function verdictsOf(items) {
  const ranked = [...items].sort((a, b) => (b.probability ?? 2) - (a.probability ?? 2));
  const first = ranked.find((item) => item.steps);
  return ranked.map((item) => verdictOf(item, item === first));
}

function markFor(items) {
  const accepted = items.filter((item) => item.accepted);
  if (accepted.length) return accepted.some((item) => item.inGold === false) ? "accepted.wrong" : "accepted";
  return items.some((item) => item.inGold) ? "missed" : "rejected";
}

// Cuts the text wherever a span starts or ends, and marks each piece by what covers it.
function highlighted({ characters, offset, items }, onPick) {
  const edges = new Map([[0, []], [characters.length, []]]);
  for (const item of items) {
    for (const at of item.spans.flat()) edges.set(at - offset, [...(edges.get(at - offset) ?? []), item]);
  }
  const cuts = [...edges.keys()].sort((a, b) => a - b);
  const covering = new Set();
  return cuts.slice(0, -1).map((start, at) => {
    for (const item of edges.get(start)) covering.delete(item) || covering.add(item);
    const piece = characters.slice(start, cuts[at + 1]).join("");
    if (!covering.size) return piece;
    const here = [...covering];
    const mark = make(`mark.${markFor(here)}`, piece);
    if (onPick) {
      mark.tabIndex = 0;
      mark.onclick = mark.onfocus = () => onPick(here, mark);
    }
    return mark;
  });
}

function sceneOf(example) {
  const scene = readScene(example);
  const text = make("div.text", scene.offset > 0 && "… ", highlighted(scene));
  return make("div.scene", make("div", make("span.cui", scene.docId), text), make("div", verdictsOf(scene.items)));
}

// Lists of wordings, with a tab for each kind.

const TABS = {
  boundary: "Boundary", cui: "CUI", veto: "Veto", gained: "Gained", lost: "Lost",
  "label-model": "Only the label model accepts", "majority-vote": "Only majority vote accepts",
};

function rowOf(row, most) {
  const side = (wording, cui, name) => [wording && make("b", wording), wording && " → ", ...concept(cui, name)];
  const rival = row.rival_cui ? [make("span.versus", "or"), ...side(row.rival_wording, row.rival_cui, row.rival_name)] : [];
  const cells = [
    make("span", side(row.wording, row.cui, row.name), rival),
    make("span", styled(make("span.meter"), { share: row.count / most }), make("span.figure", count(row.count))),
  ];
  if (!row.examples?.length) return make("div.row", make("div", cells));
  const details = make("details.row", make("summary", cells));
  details.addEventListener("toggle", () => details.append(...row.examples.map(sceneOf)), { once: true });
  return details;
}

function listing(card, rows) {
  if (!rows.length) return card.append(make("p", "There are none."));
  const kindOf = (row) => Object.values(row)[0];
  const kinds = [...new Set(rows.map(kindOf))];
  const tabs = kinds.map((kind) => make("button", TABS[kind] ?? kind[0].toUpperCase() + kind.slice(1)));
  const [body, more] = [make("div"), make("button.more", "Show more")];
  const FIRST = 8;
  tabs.forEach((tab, at) => {
    tab.onclick = () => {
      const own = rows.filter((row) => kindOf(row) === kinds[at]);
      const drawn = (some) => some.map((row) => rowOf(row, own[0].count));
      for (const other of tabs) other.setAttribute("aria-pressed", other === tab);
      body.replaceChildren(...drawn(own.slice(0, FIRST)));
      more.hidden = own.length <= FIRST;
      more.onclick = () => { body.append(...drawn(own.slice(FIRST))); more.hidden = true; };
    };
  });
  card.append(make("div.controls", tabs), body, more);
  tabs[0].click();
}

function documentReader() {
  const documents = data("documents");
  const choice = $("#document");
  if (!documents.length) return $("#inspector").append(make("p", "No document is short enough to show here."));
  choice.append(...documents.map(([docId, , , , , gold], at) => new Option(docId + (gold ? " (gold)" : ""), at)));
  choice.onchange = () => {
    const scene = readScene(documents[choice.value]);
    const unplaced = scene.items.filter((item) => !item.spans.length);
    $("#inspector").replaceChildren(make("p", "This document has no candidates."), ...verdictsOf(unplaced));
    $("#note").replaceChildren(...highlighted(scene, (items, mark) => {
      $("#note .picked")?.classList.remove("picked");
      mark.classList.add("picked");
      $("#inspector").replaceChildren(...verdictsOf(items), ...unplaced.map((item) => verdictOf(item, false)));
    }));
    $("#note").scrollTop = 0;
    $("#note mark")?.click();
  };
  choice.onchange();
}

// In a notebook's frame, a link to "#id" would load the notebook itself.
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    $(link.getAttribute("href")).scrollIntoView();
  };
}
sortableTable($(".sortable"));
const lists = data("lists");
for (const card of document.querySelectorAll("[data-list]")) listing(card, lists[card.dataset.list]);
accuracyTable();
if ($("#documents")) documentReader();
