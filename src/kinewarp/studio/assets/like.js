// "Find more like this": the best matches in all recordings, to be labelled together.

import { chooseGroup, dialog, toast } from "./dialogs.js";
import { arrange, counted, dot, fill, icon, make, notice, percent } from "./dom.js";
import { perform } from "./edits.js";
import { groupOf, overlaps, project, segmentsAt, stretchOf } from "./project.js";
import { select } from "./selection.js";
import { call } from "./server.js";
import { screen, whereIs } from "./tiles.js";

const PAGE = 24; // matches shown at once, about a screen of tiles
const LIKELY = 0.85; // matches this near the best one start out chosen

const segmentOf = (match) => segmentsAt(match).find(({ start, stop }) => start === match.start && stop === match.stop);
// A person's own segment that a match would cut into.
const obstacleOf = (match) => !segmentOf(match) && segmentsAt(match).find((each) => each.isFixed && !groupOf(each).isNothing);

export async function showLike(query) {
  const body = make("div.body", {}, notice("Searching every recording…"));
  const node = dialog("like", "More like this", body);
  try {
    const matches = await call("like", stretchOf(query), PAGE);
    fill(body, matches.length ? chooser({ ...query }, matches, () => node.close()) : notice("Nothing else was found"));
  } catch (error) {
    fill(body, notice("The search failed", error.message));
  }
}

function matchTile(match, colour, onclick) {
  const caption = make("div.caption");
  const node = make("button.tile.repeats", { title: whereIs(match), onclick }, screen().show(match, colour), make("span.tick", {}, icon("check")), caption);
  node.update = (isChosen) => {
    const [segment, obstacle] = [segmentOf(match), obstacleOf(match)];
    const group = segment ? groupOf(segment) : { name: "new stretch", colour: "var(--bone)" };
    fill(caption, dot(group.colour), make("span.name", {}, group.name), segment?.confirmed && make("span.confirmed", { title: "Confirmed" }, icon("check")));
    node.dataset.role = obstacle ? `overlaps your ${groupOf(obstacle).name}` : match.similarity ? `${percent(match.similarity)} alike` : "your stretch";
    node.disabled = Boolean(obstacle);
    node.setAttribute("aria-pressed", isChosen);
    return node;
  };
  return node;
}

function chooser(query, first, close) {
  const [tiles, grid] = [new Map(), make("div.tiles")];
  const chosen = new Set([query, ...first.filter(({ similarity }) => similarity >= Math.max(0.5, LIKELY * first[0].similarity))]);
  let [name, asked] = [query.group == null ? null : groupOf(query).name, PAGE];
  const choose = (matches) => {
    chosen.clear();
    for (const match of matches) chosen.add(match);
    show();
  };
  const add = (matches) => {
    for (const match of matches.filter((each) => ![...tiles.keys()].some((other) => overlaps(each, other)))) {
      tiles.set(match, matchTile(match, groupOf(query).colour, () => show(chosen.delete(match) || chosen.add(match))));
    }
    show();
  };
  const show = () => {
    for (const match of chosen) if (obstacleOf(match) || !tiles.has(match)) chosen.delete(match);
    arrange(grid, [...tiles].map(([match, tile]) => tile.update(chosen.has(match))));
    label.firstChild.textContent = name ? `As ${name}…` : "Choose a label…";
    Object.assign(submit, { textContent: `Label ${counted(chosen.size, "segment")}`, disabled: !chosen.size });
  };
  const askName = async () => {
    name = (await chooseGroup("Label them as")) ?? name;
    show();
  };
  const showMore = async () => {
    const matches = await call("like", stretchOf(query), (asked += PAGE)).catch((error) => toast(error.message, { isError: true }));
    more.hidden = matches?.length < asked;
    add(matches ?? []);
  };
  const save = async () => {
    if (!name) await askName();
    const [fresh, known] = [[...chosen].filter((match) => !segmentOf(match)), [...chosen].map(segmentOf).filter(Boolean)];
    if (!name || !(await perform("add", fresh.map(stretchOf), name, known.map(({ id }) => id)))) return show(); // which marks any tile at fault
    close();
    select([]);
  };
  const button = (title, onclick, kind = ".plain") => make(`button${kind}`, { onclick }, make("span.name", {}, title));
  const [more, label, submit] = [button("Show more", showMore), button("", askName, ""), button("", save, ".primary")];
  more.hidden = first.length < PAGE;
  add([query, ...first]);
  return [grid, make("div.footer", {}, make("span.soft", {}, "Choose the ones that are the same action."), more,
    button("All", () => choose([...tiles.keys()])), button("None", () => choose([])), label, submit)];
}
