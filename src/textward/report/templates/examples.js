"use strict";
// Users' text reaches the page only as text nodes, and only one page of it at a time.
const PAGE = 20;
const byId = (id) => document.getElementById(id);
const [search, outcome, label] = ["search", "outcome", "class"].map(byId);
const examples = JSON.parse(byId("records").textContent);
const number = (value) => value.toLocaleString("en");
const folded = (text) => text.toLowerCase().replace(/[\s↵]+/g, " ");
// The texts have their unseen characters spelled out, so a pasted search must too.
const UNSEEN =
  /(?![\n\t]|(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
const spelled = (text) => text.replace(UNSEEN, (found) => `⟨U+${found.codePointAt(0).toString(16).padStart(4, "0")}⟩`);
const BY_FLAG = {
  flagged: (example) => Boolean(example.flags),
  unflagged: (example) => example.outcome === "fooled" && !example.flags?.includes("flagged"),
};
let matches = examples;
let first = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function searchable(example) {
  const version = (pieces, side) => pieces.map((piece) => (typeof piece === "string" ? piece : (piece[side] ?? "…")));
  const texts = example.fields.flatMap((pieces) => ["old", "new"].map((side) => version(pieces, side).join("")));
  return [...texts, example.id ?? ""].map(folded).join("\n");
}

function marked(piece) {
  if (typeof piece === "string") return [piece];
  if ("skipped" in piece) {
    const edits = piece.edits ? ` and ${number(piece.edits)} more edit${piece.edits === 1 ? "" : "s"}` : "";
    const characters = `${number(piece.skipped)} character${piece.skipped === 1 ? "" : "s"}`;
    return [element("bdi", "gap", `… ${characters}${edits} not shown …`)];
  }
  const inserted = element("ins", "", piece.new);
  if (piece.characters) inserted.title = piece.characters;
  return [element("del", "", piece.old), inserted].filter((mark) => mark.textContent);
}

function field(pieces, index, fields) {
  const text = element("p", "text", ...pieces.flatMap(marked));
  text.dir = "auto";
  return fields.length > 1 ? [element("p", "field", index ? "Pair" : "Text"), text] : [text];
}

function entry(example) {
  const facts = element("p", "facts", element("span", `outcome ${example.outcome}`, example.outcome));
  facts.append(...(example.flags ?? []).map((flag) => element("span", "outcome flagged", flag)));
  facts.append(element("span", "", "Label ", element("bdi", "", label.options[example.label + 1].textContent)));
  if (example.answer !== null) {
    const says = example.outcome === "fooled" ? "Model now says " : "Model says ";
    facts.append(element("span", "", says, element("bdi", "", example.answer)));
  }
  if (example.id) facts.append(element("span", "", "Id ", element("bdi", "", example.id)));
  facts.append(element("span", "row", `Row ${example.row}`));
  // Titles are out of reach on a touch screen, so unusual characters are also named in the open.
  const characters = new Set(example.fields.flat().flatMap((piece) => piece.characters || []));
  const named = characters.size ? ` · uses ${[...characters].join(", ")}` : "";
  const shown = example.shown ? [element("p", "detail", "The model was shown: ", element("bdi", "", example.shown))] : [];
  const detail = element("p", "detail", example.detail + named);
  return element("li", "", facts, ...example.fields.flatMap(field), ...shown, detail);
}

function show(start) {
  first = start;
  const page = matches.slice(first, first + PAGE);
  byId("shown").replaceChildren(...page.map(entry));
  byId("count").textContent = page.length
    ? `${number(first + 1)} to ${number(first + page.length)} of ${number(matches.length)}`
    : "No example matches.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= matches.length;
}

function filter() {
  const wanted = folded(spelled(search.value)).trim();
  matches = examples.filter(
    (example) =>
      (!outcome.value || (BY_FLAG[outcome.value]?.(example) ?? example.outcome === outcome.value)) &&
      (!label.value || example.label === Number(label.value)) &&
      (!wanted || (example.searchable ??= searchable(example)).includes(wanted)),
  );
  show(0);
}

function turn(pages) {
  show(first + pages * PAGE);
  byId("examples").scrollIntoView();
}

for (const control of [search, outcome, label]) control.addEventListener("input", filter);
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
// Browsers put back the state of the controls after the script has run, on going back to the page.
addEventListener("pageshow", filter);
