// The frame around the views: tabs, status, undo and the keyboard.

import { byKey, confirm, deselect, findLike, keyName, newLabel, redo, remove, reveal, undo, why } from "./commands.js";
import { agree, toast } from "./dialogs.js";
import { bar, byId, counted, fill, icon, iconButton, make, notice } from "./dom.js";
import groups from "./groups-view.js";
import { hint, listenToKeys, showKeys } from "./keys.js";
import map from "./map-view.js";
import { listen, on, project } from "./project.js";
import questions from "./questions-view.js";
import results from "./results-view.js";
import { select, selection } from "./selection.js";
import { call } from "./server.js";
import timeline from "./timeline-view.js";

const views = [timeline, groups, map, questions, results];
let [current, statusShown, problemsShown] = [];

const onSelection = [confirm, byKey, newLabel, remove, why, findLike, reveal, deselect];
const switches = views.map((view) => ({ title: view.title, keys: [view.title[0]], run: () => show(view) }));
const help = {
  title: "All keys",
  keys: ["?"],
  run: () => showKeys({ Timeline: timeline.commands, "The selection": [...onSelection, undo, redo], Views: [...switches, ...groups.commands, ...questions.commands] }),
};
const [undoButton, redoButton] = [iconButton("undo", "Undo", undo.run), iconButton("redo", "Redo", redo.run)];
byId("tools").append(undoButton, redoButton, iconButton("keys", "Keys (?)", help.run));

function show(view) {
  if (view === current) return;
  current?.leave?.();
  current = view;
  if (view === results || (view !== timeline && selection.stretch)) select([]); // a key must not act on something out of sight
  history.replaceState(null, "", `#${view.title.toLowerCase()}`);
  fill(byId("tabs"), views.map((each) => make("button", { "aria-current": each === view, title: `${each.title} (${each.title[0]})`, onclick: () => show(each) }, each.title)));
  fill(document.querySelector("main"), view.node);
  fill(byId("hints"), make("div", {}, (view.hints.length ? view.hints : switches).map(hint)), hint(help));
  view.enter?.();
  view.update();
}

async function dropMissing() {
  const names = project.missing.map((place) => project.recordings[place].name).join(", ");
  const text = `${names}: taken out of the review for good, with all that is labelled there. A copy of the table keeps those labels.`;
  if (!(await agree(`Drop ${counted(project.missing.length, "recording")}`, text, "Drop"))) return;
  await call("drop", project.missing).then((copy) => toast(`Dropped. The labels are kept in ${copy}`), (error) => toast(error.message, { isError: true }));
  listen();
}

function missingNotice() {
  const names = project.missing.slice(0, 3).map((place) => project.recordings[place].name).join(", ");
  return make("p", {}, `Not found, so neither shown nor learned from: ${names}${project.missing.length > 3 ? " and more" : ""}. `,
    "Start the studio with --recordings to say where they are. ", make("button", { onclick: dropMissing }, "Drop from the review…"));
}

function showStatus() {
  const { saving, lost, task, problems, missing, isTyping, relabelled } = project;
  const now = JSON.stringify([saving, lost, task, isTyping, relabelled, project.undo, project.redo, problems, missing]);
  if (now === statusShown) return;
  statusShown = now;
  const [stage, done, total] = task ?? ["Opening", 0, 1];
  if (!current) fill(document.querySelector("main"), notice(`${stage}…`, total > 1 && `${done} of ${total}`, total > 1 && bar(done / total)));
  const unsaved = saving ? "Saving…" : isTyping ? "Enter saves the name" : null;
  const saved = lost ? make("span.lost", {}, "Not connected") : unsaved ? make("span", {}, unsaved) : current && make("span.saved", {}, icon("check"), "Saved");
  fill(byId("status"), task && !lost && current && make("span.task", {}, total > 1 ? [stage, bar(done / total)] : `${stage}…`),
    !task && relabelled > 0 && make("span.task", {}, `The model changed ${counted(relabelled, "segment")}`), saved);
  if (problemsShown !== (problemsShown = JSON.stringify([lost, problems, missing]))) {
    fill(byId("problems"), (lost ? [lost] : problems).map((text) => make("p", {}, text)), !lost && missing.length > 0 && missingNotice());
  }
  for (const [button, command, [what] = []] of [[undoButton, undo, project.undo], [redoButton, redo, project.redo]]) {
    Object.assign(button, { disabled: !what, title: `${command.title}${what ? `: ${what}` : ""} (${keyName(command.keys[0])})` });
  }
}

on("status", showStatus);
on("selection", () => current?.update());
on("change", ({ relabelled }) => {
  byId("title").textContent = project.title;
  document.title = `${project.title} · Kinewarp studio`;
  project.relabelled = relabelled;
  if (current) current.update();
  else show(views.find(({ title }) => `#${title.toLowerCase()}` === location.hash) ?? timeline);
});
on("show", (title) => show(views.find((view) => view.title === title)));
addEventListener("beforeunload", (event) => project.saving && event.preventDefault());
listenToKeys(() => (current ? [...current.commands, ...onSelection, undo, redo, ...switches, help] : []));
listen();
