// The line over the player that says how to begin. It goes once the person has.

import { addLabel } from "./commands.js";
import { fill, make } from "./dom.js";
import { perform } from "./edits.js";
import { emit, on, project } from "./project.js";

const ENOUGH_MARKS = 3; // confirmed segments, after which the hint goes

const step = (number, title, onclick) => make(onclick ? "button.plain" : "span", { onclick }, make("i", {}, number), title);
const view = (title) => () => emit("show", title);
const STEPS = {
  discovered: () => [step(1, "Name the groups", view("Groups")), step(2, "Answer some questions", view("Questions")), step(3, "Export", view("Results")),
    make("button.plain.soft", { onclick: () => perform("clear_unnamed") }, "Or clear them, and mark your own")],
  discovering: () => [make("span.soft", {}, "Looking for groups. Wait for them, or begin by yourself:"), step(1, "Add your labels", addLabel)],
  empty: () => [step(1, "Add your labels", addLabel), step(2, "Play, and press a key at each start and end"), step(3, "The model fills in the rest")],
  begun: () => [],
};

export const firstSteps = make("div.steps");
let shown;

function stage() {
  const { groups } = project;
  if (project.discovering) return "discovering";
  if (groups.length && !groups.some((group) => group.named)) return "discovered";
  const count = (of) => groups.reduce((sum, group) => sum + of(group), 0);
  const isGuided = groups.some((group) => !group.confirmed && group.segments.length); // by groups or a model
  return isGuided || count((group) => group.confirmed) >= ENOUGH_MARKS ? "begun" : "empty";
}

firstSteps.update = () => {
  if (shown === stage()) return;
  shown = stage();
  fill(firstSteps, STEPS[shown]()).hidden = shown === "begun";
};
on("status", firstSteps.update);
