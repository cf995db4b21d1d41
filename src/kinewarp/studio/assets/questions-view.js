// One question at a time: the stretches whose labels would teach the model most.

import { byKey, commandButton, labelAs, newLabel, reveal, why } from "./commands.js";
import { arrange, clockText, dot, duration, fill, key, make, notice } from "./dom.js";
import { perform } from "./edits.js";
import { NOTHING, emit, groupOf, on, overlaps, project, secondsAt, secondsOf, segmentsAt } from "./project.js";
import { select, selection } from "./selection.js";
import { call } from "./server.js";
import { screen } from "./tiles.js";

const UP_NEXT = 5; // previews of the coming questions, one row of tiles
const cards = new Map();
let [queue, skipped, answered, current, turn] = [[], [], [], null, 0];

const guessOf = (question) => project.groupsById.get(question.group) ?? NOTHING;
const isWaiting = (question) =>
  ![...skipped, ...answered].some((other) => overlaps(other, question)) && !segmentsAt(question).some((each) => each.confirmed);

const yes = { title: "Yes", keys: ["Enter"], run: () => current && project.groups.length && labelAs(guessOf(current).name) };
const noAction = {
  title: "Not an action",
  keys: ["Delete", "Backspace"],
  async run() {
    const whole = current && segmentsAt(current).find(({ start, stop }) => start === current.start && stop === current.stop);
    if (!whole) await (current && labelAs(NOTHING.name));
    else if (await perform("delete", [whole.id])) emit("decided");
  },
};
const skip = { title: "Skip", keys: ["ArrowRight"], run: () => current && askNext(skipped.push(current)) };

const picture = screen({ isLarge: true });
const previews = Array.from({ length: UP_NEXT }, () => make("div.tile", {}, screen()));
const [where, prompt, choices, progress] = ["p.soft.name", "h2", "div.cards", "span.soft"].map((name) => make(name));
const [yesButton, choicesHeading] = [commandButton(yes, ".primary"), make("h3", {}, "Or choose what it is")];
const sheet = make("div.sheet", {},
  make("section.asked", {}, picture, where, make("div.heading", {}, make("h3", {}, "Up next"), progress), make("div.tiles", {}, previews)),
  make("section.answers", {}, prompt,
    make("div.buttons", {}, yesButton, [newLabel, noAction, skip, why, { ...reveal, title: "Fix in timeline" }].map((each) => commandButton(each))),
    choicesHeading, choices));
const node = make("div.questions");

// The queue follows each refit, but the question on show stays until it is answered.
async function loadQueue() {
  const mine = ++turn;
  try {
    const rows = await call("questions");
    if (mine !== turn || !node.isConnected) return;
    queue = rows.map(({ recording, start, stop, group, is_part: isPart, ranking }) => ({ recording, start, stop, group, isPart, ranking }));
    if (current) update();
    else ask(queue.find(isWaiting));
  } catch (error) {
    fill(node, notice("There are no questions", error.message));
  }
}

function askNext() {
  current = null;
  if (queue.some(isWaiting)) return ask(queue.find(isWaiting));
  select([]);
  fill(node, notice("Choosing the questions…"));
  loadQueue();
}

function ask(question) {
  current = question;
  if (node.contains(document.activeElement)) document.activeElement.blur(); // or Enter would repeat the last answer
  select([], question ?? null);
  if (question) return arrange(node, [sheet]);
  const again = make("button", { onclick: () => askNext((skipped = [])) }, "Ask the skipped ones again");
  fill(node, skipped.length ? notice("You have skipped the rest", "", again) : notice("Everything is confirmed", "Results has the counts and the exports."));
}

function card(group) {
  if (!cards.has(group.id)) cards.set(group.id, { button: make("button.tile"), picture: screen(), caption: make("div.caption") });
  const { button, picture: small, caption } = cards.get(group.id);
  const others = group.segments.filter((segment) => !overlaps(segment, current));
  const example = others.find((each) => each.confirmed) ?? others.reduce((best, each) => (each.score > best.score ? each : best), others[0] ?? group.segments[0]);
  const second = current.ranking.find(([name]) => name !== guessOf(current).name)?.[0];
  Object.assign(button, { title: group.name, onclick: () => current && labelAs(group.name) });
  button.style.setProperty("--colour", group.colour);
  button.classList.toggle("selected", group.id === current.group);
  button.dataset.role = group.id === current.group ? "best guess" : group.name === second ? "second guess" : "";
  fill(caption, dot(group.colour), make("b.name", {}, group.name.split(/(?<=_)/).map((part) => [part, make("wbr")])), group.key && key(group.key));
  arrange(button, [example ? small.show(example, group.colour) : make("div.screen.soft.blank", {}, "No example yet"), caption]);
  return button;
}

function update() {
  if (!current) return;
  if (selection.stretch !== current) return segmentsAt(current).some((each) => each.confirmed) ? undefined : select([], current);
  const guess = guessOf(current);
  picture.show(current, guess.colour);
  where.textContent = `${duration(secondsOf(current))} at ${clockText(secondsAt(current.recording, current.start), 1)} in ${project.recordings[current.recording].name}`;
  const label = make("span.label.name", { style: `--colour:${guess.colour}` }, guess.name);
  fill(prompt, project.groups.length ? ["Is this ", label, "?"] : "What is this?");
  yesButton.hidden = choicesHeading.hidden = !project.groups.length;
  arrange(choices, project.groups.map(card));
  const waiting = queue.filter((each) => !overlaps(each, current) && isWaiting(each));
  previews.forEach((preview, index) => {
    Object.assign(preview, { hidden: !waiting[index], onclick: () => ask(waiting[index]) });
    if (waiting[index]) preview.firstChild.show(waiting[index], groupOf(waiting[index]).colour);
  });
  progress.textContent = answered.length ? `${answered.length} answered` : "Most instructive first";
}

on("decided", () => node.isConnected && current && askNext(answered.push(current)));
on("fit", () => node.isConnected && loadQueue());
on("stepped", (stretch) => {
  const question = stretch && answered.findLast((each) => overlaps(each, stretch));
  answered = answered.filter((each) => each !== question);
  if (!node.isConnected) return;
  if (question && isWaiting(question)) ask(question);
  else if (current && !isWaiting(current)) askNext();
});
on("change", ({ isWhole }) => {
  if (!isWhole) return;
  [queue, skipped, answered] = [[], [], []];
  if (node.isConnected) askNext();
});

export default {
  title: "Questions",
  node,
  commands: [yes, noAction, skip],
  hints: [yes, byKey, newLabel, noAction, skip, why],
  enter: () => askNext((queue = [])),
  leave: () => (current = null),
  update,
};
