// What can be done to the selection. Buttons, keys and the list of keys all come from these.

import { chooseGroup } from "./dialogs.js";
import { counted, key, make } from "./dom.js";
import { perform } from "./edits.js";
import { showLike } from "./like.js";
import { NOTHING, emit, groupOf, project, stretchOf } from "./project.js";
import { isFreeStretch, select, selected, selection, subject } from "./selection.js";
import { showWhy } from "./why.js";

const isMac = /Mac|iPhone|iPad/.test(navigator.platform);
const ids = () => [...selection.ids];
export const canLabel = () => selection.ids.size > 0 || isFreeStretch();
export const groupForKey = (pressed) => [...project.groups, NOTHING].find((group) => String(group.key) === pressed);

export function keyName(keys) {
  return keys.replace("Mod+", isMac ? "⌘" : "Ctrl+").replace(/Arrow(\w+)/, (_, way) => ({ Left: "←", Right: "→", Up: "↑", Down: "↓" })[way])
    .replace("Shift+Enter", "⇧ Enter").replace("Delete", "Del").replace("Escape", "Esc");
}

export function commandButton(command, kind = "") {
  return make(`button${kind}`, { onclick: () => command.run() },
    make("span", {}, command.title), command.keys && key(keyName(command.keys[0])));
}

export async function addStretch() {
  const news = await perform("add", [stretchOf(selection.stretch)], null, []);
  if (news) select(news.made.map((id) => project.segments.get(id)));
}

export async function labelAs(name) {
  const { stretch } = selection;
  const news = await (isFreeStretch() || (stretch && name === NOTHING.name)
    ? perform("mark", stretchOf(stretch), name, Boolean(stretch.isPart))
    : perform("label", ids(), name));
  if (news && stretch && selection.stretch === stretch && isFreeStretch()) {
    select(project.recordings[stretch.recording].segments.filter(({ start }) => start === stretch.start));
  }
  if (news) emit("decided");
}

export const undo = { title: "Undo", keys: ["Mod+Z"], when: () => project.undo.length > 0, run: () => perform("undo") };
export const redo = { title: "Redo", keys: ["Mod+Shift+Z", "Mod+Y"], when: () => project.redo.length > 0, run: () => perform("redo") };

export const confirm = {
  get title() {
    return selection.stretch ? "Accept" : "Confirm";
  },
  keys: ["Enter"],
  when: () => Boolean(selection.stretch) || (selected().every(({ group }) => group !== null) && selected().some((each) => !each.confirmed)),
  async run() {
    if (!selection.stretch) await perform("confirm", ids(), selected().map((segment) => groupOf(segment).name));
    else if (await perform("accept", stretchOf(selection.stretch))) select([]);
  },
};

export const remove = { title: "Delete", keys: ["Delete", "Backspace"], when: () => selection.ids.size > 0, run: () => perform("delete", ids()) };

export const newLabel = {
  title: "New label…",
  keys: ["L"],
  async run() {
    if (!canLabel()) return addLabel();
    const name = await chooseGroup(isFreeStretch() ? "Label this stretch" : `Label ${counted(selection.ids.size, "segment")}`);
    if (name && canLabel()) await labelAs(name);
  },
};

export async function addLabel() {
  const name = await chooseGroup("Add a label", { groups: [] });
  if (name) await perform("add_group", name);
}

export const byKey = {
  title: "Label",
  keys: [..."123456789", NOTHING.key],
  shown: "1–9 N",
  when: canLabel,
  run: (pressed) => groupForKey(pressed) && labelAs(groupForKey(pressed).name),
};

export const why = { title: "Why?", keys: ["W"], when: () => Boolean(subject()), run: () => showWhy(subject(), labelAs) };
export const findLike = { title: "Find more like this", keys: ["F"], when: () => Boolean(subject()), run: () => showLike(subject()) };
export const reveal = { title: "Show in timeline", keys: ["V"], when: () => Boolean(subject()), run: () => emit("show", "Timeline") };
export const deselect = { title: "Select nothing", keys: ["Escape"], run: () => select([]) };
