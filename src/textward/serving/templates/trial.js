"use strict";
const part = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// As in the reports, control, direction and invisible characters are spelled out.
const printable = (text) =>
  text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu,
    (unseen) => `⟨U+${unseen.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`,
  );

function scoreRow([name, score]) {
  const row = element("li");
  row.append(
    element("bdi", { textContent: printable(name) }),
    element("progress", { value: score, ariaHidden: "true" }),
    element("span", { textContent: `${(100 * score).toFixed(1)}%` }),
  );
  return row;
}

function show(prediction, truncated) {
  part("label").textContent = printable(prediction.label);
  part("flagged").hidden = !prediction.flagged;
  part("truncated").hidden = !truncated;
  part("shown").textContent = printable(prediction.text);
  part("scores").replaceChildren(...Object.entries(prediction.scores).sort((a, b) => b[1] - a[1]).map(scoreRow));
  part("answer").hidden = false;
}

async function classify() {
  const [text, pair, key] = ["text", "pair", "key"].map((id) => part(id)?.value);
  const response = await fetch("predict", {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key.trim()}` }) },
    body: JSON.stringify({ texts: [pair ? [text, pair] : text] }),
  });
  const answer = await response.json();
  if (response.ok) show(answer[0], response.headers.has("Textward-Truncated"));
  else part("problem").textContent = answer.detail;
}

part("trial").addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = event.target.querySelector("button");
  button.disabled = part("answer").hidden = true;
  part("problem").textContent = "";
  await classify().catch(() => (part("problem").textContent = "The service did not answer."));
  button.disabled = false;
});
