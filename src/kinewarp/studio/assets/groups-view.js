// A gallery of each group's segments, the most typical first.

import { byKey, confirm, findLike, newLabel, remove, reveal, why } from "./commands.js";
import { chooseGroup } from "./dialogs.js";
import { arrange, counted, dot, make, notice, number } from "./dom.js";
import { performOn } from "./edits.js";
import { inspector } from "./inspector.js";
import { nameField } from "./name-field.js";
import { project } from "./project.js";
import { pick, select, selection } from "./selection.js";
import { call } from "./server.js";
import { tile } from "./tiles.js";

const TILE_WIDTH = 142; // pixels
const MORE_ROWS = 4; // of tiles added by each press, about a screen
const sections = new Map();
const places = new Map(); // of the groups that Split made, which stand below those they came from
const placeOf = ({ id }) => places.get(id) ?? id;
let ranks = new Map();

const gallery = make("div.gallery");
const panel = inspector({ advice: "Type over a group's name to rename it. Click clips to select them; Shift and Ctrl select more.", commands: [reveal] });
const empty = notice("There are no groups", "Mark some examples in the timeline to start one.");
const columns = () => Math.max(2, Math.floor((gallery.clientWidth - 74) / TILE_WIDTH));
const byRank = (a, b) => (ranks.get(a.id) ?? 1e9) - (ranks.get(b.id) ?? 1e9) || b.score - a.score;
new ResizeObserver(() => gallery.isConnected && update()).observe(gallery);

function section(id) {
  const group = () => project.groupsById.get(id);
  const tiles = new Map();
  let [rows, members] = [1, []];
  const name = nameField(id, () => node.nextElementSibling?.querySelector("input").focus());
  const merge = async () => {
    const nearest = await call("nearest", id).catch(() => []);
    const groups = project.groups.filter((other) => other.id !== id).sort((a, b) => nearest.indexOf(a.id) - nearest.indexOf(b.id));
    const into = group() && (await chooseGroup(`Merge ${group().name} into`, { groups, allowsNew: false }));
    if (into) performOn(id, "merge", (own) => [[own], into]);
  };
  const split = async () => {
    if (!(await performOn(id, "split_group"))) return;
    const made = project.groups.at(-1).id;
    places.set(made, placeOf(group()) + 1 / (made + 2));
    update();
    sections.get(made).scrollIntoView({ block: "nearest" });
  };
  const button = (title, onclick) => make("button.plain", { onclick }, title);
  const showRows = (count) => node.update((rows = count));
  const [facts, grid] = [make("span.soft.facts"), make("div.tiles")];
  const [more, fewer] = [button("", () => showRows(rows + MORE_ROWS)), button("Show fewer", () => showRows(1))];
  const node = make("section.group", {},
    make("div.heading", {}, dot(group().colour), name, facts,
      button("Select all", () => select(members)),
      button("Merge…", merge),
      button("Split", split),
      button("Discard", () => performOn(id, "discard"))),
    grid, make("div.more", {}, more, fewer));

  node.update = () => {
    members = [...group().segments].sort(byRank);
    const shown = members.slice(0, rows * columns());
    name.update();
    facts.textContent = counted(members.length, "segment") + (group().confirmed ? ` · ${number(group().confirmed)} confirmed` : "");
    Object.assign(more, { hidden: shown.length === members.length, textContent: `Show more (${number(members.length - shown.length)})` });
    fewer.hidden = shown.length <= columns();
    for (const segment of tiles.keys()) if (!shown.includes(segment)) tiles.delete(segment);
    grid.style.setProperty("--columns", columns());
    arrange(grid, shown.map((segment) => {
      if (!tiles.has(segment)) {
        tiles.set(segment, tile(segment, { onclick: (event) => pick(segment, event, members), ondblclick: reveal.run }));
      }
      tiles.get(segment).classList.toggle("selected", selection.ids.has(segment.id));
      return tiles.get(segment).update();
    }));
    node.shown = shown;
    return node;
  };
  return node;
}

function update() {
  for (const id of sections.keys()) if (!project.groupsById.has(id)) [sections, places].forEach((map) => map.delete(id));
  for (const { id } of project.groups) if (!sections.has(id)) sections.set(id, section(id));
  const groups = project.groups.toSorted((a, b) => placeOf(a) - placeOf(b));
  arrange(gallery, groups.length ? groups.map(({ id }) => sections.get(id).update()) : [empty]);
  panel.update();
}

// The order is taken on entering and when the groups change, so that clips do not move while they are chosen.
let ranked;
async function rank() {
  ranked = String(project.groups.map(({ id }) => id));
  const typical = await call("typical").catch(() => []); // the page's banner says what is wrong
  ranks = new Map(typical.map((id, place) => [id, place]));
  update();
}

function move(name) {
  const lists = [...gallery.children].flatMap(({ shown = [] }) =>
    Array.from({ length: Math.ceil(shown.length / columns()) }, (_, row) => shown.slice(row * columns(), (row + 1) * columns())));
  const row = lists.findIndex((list) => list.includes(selection.anchor));
  const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[name];
  const list = lists[row < 0 ? 0 : row + down];
  const next = list?.[row < 0 ? 0 : Math.min(list.length - 1, lists[row].indexOf(selection.anchor) + across)];
  if (next) select([next]);
  gallery.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
}

const arrows = { title: "Move between clips", keys: ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"], shown: "← ↑ ↓ →", repeats: true, run: move };

export default {
  title: "Groups",
  node: make("div.beside", {}, gallery, panel),
  commands: [arrows],
  hints: [arrows, confirm, byKey, newLabel, remove, why, findLike, reveal],
  enter() {
    ranked = null;
    select([]); // a key must not act on something out of sight
  },
  update() {
    if (ranked !== String(project.groups.map(({ id }) => id))) rank();
    update();
  },
};
