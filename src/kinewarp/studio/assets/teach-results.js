// What the model makes of the source: each label's score, and the log of events.

import { arrange, bar, dot, fill, icon, iconButton, make, percent } from "./dom.js";
import { NOTHING, UNKNOWN, actionLabels, byId, change, colourOf, keyed, screen, session } from "./teach-state.js";

const [rows, entries] = [keyed(), keyed()];

export function showResults() {
  const { state } = session;
  const labels = actionLabels().filter((label) => state.examples.some((example) => example.label === label));
  arrange(byId("scores"), rows(labels, (label) => label, scoreRow));
  const log = state.log.toReversed();
  const nodes = entries(log, ({ id }) => id, entryRow);
  nodes.forEach((node, index) => node.update(log[index], labels));
  arrange(byId("log"), nodes);

  const [first, second] = (state.confused ?? []).map((label) => make("b", {}, label));
  fill(byId("confused"), first && [first, " and ", second, " are easily confused. Make them more different, or delete an example that went wrong."]);
}

export function showScores(scores) {
  const scoreOf = new Map(scores);
  for (const row of byId("scores").children) {
    const score = scoreOf.get(row.dataset.label);
    row.querySelector(".bar i").style.width = `${100 * (score ?? 0)}%`;
    row.querySelector("output").textContent = score === undefined ? "" : percent(score);
  }
}

function scoreRow(label) {
  const missed = iconButton("plus", `Missed one? Add what you just did to ${label}`, () => change("teach_missed", [label], `Added an example of “${label}”`));
  return make("div.score", { "data-label": label, style: `--colour:${colourOf(label)}` }, make("span.name", {}, label), bar(0), make("output", { "aria-live": "off" }), missed);
}

function entryRow({ id, label, score, time }) {
  const isEvent = label !== UNKNOWN;
  const clock = new Date(1000 * time).toLocaleTimeString([], { hour12: false });
  const title = isEvent ? make("b.name", {}, label) : make("span.name.soft", {}, "Not recognised");
  const fixes = make("div.fixes");
  const node = make("div.entry", { "data-label": label }, screen("entry", id, colourOf(label)), make("div.what", {}, title, make("span.soft", {}, isEvent ? `${percent(score)} · ${clock}` : clock)), fixes);
  const fix = (other) => {
    const onclick = () => change("teach_entry", [id, other], `Added an example of “${other}”`);
    return make("button", { title: `Make this an example of ${other}`, onclick }, dot(colourOf(other)), make("span.name", {}, other));
  };
  let shown;
  node.update = ({ taughtAs }, labels) => {
    if (shown === (shown = JSON.stringify([taughtAs, labels]))) return;
    if (taughtAs) fill(fixes, make("span.confirmed", {}, icon("check"), `Taught as ${taughtAs}`));
    else fill(fixes, make("span.soft", {}, isEvent ? "No, it was" : "It was"), [...labels.filter((other) => other !== label), ...(isEvent ? [NOTHING] : [])].map(fix));
  };
  return node;
}
