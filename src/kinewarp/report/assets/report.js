// Builds the report from its data. Names only ever enter the page as text nodes.

import { clamp, groupColour, median, spaced, sum } from "./canvas.js";
import { Player } from "./players.js";

const data = JSON.parse(document.getElementById("data").textContent);
const SHAPES = new Set(["svg", "rect", "circle", "text"]);
const ROWS_AT_ONCE = 100; // recordings drawn at the start, several screens of them
const MOST_OPEN = 3; // of more recordings, only the first starts with its figures shown

const segments = data.recordings.flatMap((recording) => {
  recording.segments = recording.segments.map(([group, start, stop, from, to, score]) =>
    ({ recording, group, frames: [start, stop], seconds: [from, to], score }));
  recording.recorded = recording.pauses.reduce((left, [from, to]) => left - (to - from), recording.seconds);
  return recording.segments;
});
data.previews.forEach((clip, index) => { segments[index].clip = clip; });
const byGroup = (some) => Map.groupBy(some, ({ group }) => data.groups[group]);
data.groups.forEach((group, index) => Object.assign(group, { colour: groupColour(index), style: `--colour:${groupColour(index)}`, marks: [] }));
for (const [group, members] of byGroup(segments)) group.segments = members;
const players = [];
let chosen = null;

function make(tag, attributes, ...children) {
  const space = SHAPES.has(tag) ? "2000/svg" : "1999/xhtml";
  const node = document.createElementNS(`http://www.w3.org/${space}`, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child || child === 0) node.append(child);
  return node;
}

function fill(id, nodes) {
  for (const node of nodes) document.getElementById(id).append(node);
}

const sorted = (values) => Float64Array.from(values).sort();
const length = (segment) => segment.seconds[1] - segment.seconds[0];
const percent = (share) => `${share > 0 && share < 0.095 ? (100 * share).toFixed(1) : Math.round(100 * share)}%`;
const breakable = (name) => name.split(/(?<=_)/).flatMap((word) => [word, make("wbr", {})]);
const isFaded = (group) => chosen !== null && group !== chosen;
const dot = (group) => make("i", { class: "dot", style: group.style });
const clock = (seconds) =>
  (seconds < 3600 ? "" : `${Math.floor(seconds / 3600)}:`) + new Date(seconds * 1000).toISOString().slice(14, 19);

function duration(seconds) {
  if (seconds < 100) return `${seconds.toFixed(1)} s`;
  return seconds < 6000 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function mark(tag, attributes, group, segment) {
  const node = make(tag, { ...attributes, class: isFaded(group) ? "mark faded" : "mark", style: `${group.style};${attributes.style ?? ""}` });
  node.segment = segment;
  group.marks.push(node);
  return node;
}

const recorded = sum(data.recordings.map((recording) => recording.recorded));

function showTotals() {
  const counted = (items, noun) => [items.length.toLocaleString("en"), noun + (items.length === 1 ? "" : "s")];
  const totals = [
    counted(data.groups, "action"),
    counted(segments, "segment"),
    counted(data.recordings, "recording"),
    [duration(recorded), "recorded"],
    [percent(sum(segments.map(length)) / recorded), "of it labelled"],
  ];
  fill("totals", totals.map(([value, name]) => make("div", {}, make("dt", {}, name), make("dd", {}, value))));
}

function showGroups() {
  document.getElementById("drag-hint").hidden = !Object.values(data.scenes).some(({ flat }) => flat === false);
  for (const group of data.groups) {
    const canvas = make("canvas", { role: "img", "aria-label": `A typical ${group.name}` });
    const lengths = sorted(group.segments.map(length));
    const present = new Set(group.segments.map(({ recording }) => recording)).size;
    const example = segments[group.example];
    const facts = [
      ["Time", `${duration(sum(lengths))}, ${percent(sum(lengths) / recorded)}`],
      ["Median", duration(median(lengths))],
      ["Range", `${duration(lengths[0])} to ${duration(lengths.at(-1))}`],
      ["Occurs in", `${present} of ${data.recordings.length} recording${data.recordings.length > 1 ? "s" : ""}`],
      ...(group.stability == null ? [] : [["Stability", percent(group.stability)]]),
    ];
    fill("groups", [make("article", { class: "card panel", style: group.style },
      make("h3", {}, dot(group), make("span", {}, breakable(group.name)), make("b", {}, `${lengths.length.toLocaleString("en")} ×`)),
      group.clip && canvas,
      make("p", { class: "small source" }, `${example.recording.name}, at ${clock(example.seconds[0])}`),
      make("dl", { class: "facts small" }, facts.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)])),
      group.movement && make("div", { class: "bars small" }, Object.entries(group.movement).slice(0, 3).flatMap(([part, share]) => [
        make("span", {}, spaced(part)),
        make("i", { style: `width:${100 * share}%` }),
      ])))]);
    if (!group.clip) continue;
    players.push(new Player(canvas));
    players.at(-1).show(data.scenes[group.clip.scene], group.clip, group.colour, group.movement);
  }
  addEventListener("beforeprint", () => players.forEach((player) => player.play(0, true)));
}

function showLegend() {
  const buttons = data.groups.map((group) => {
    const button = make("button", { style: group.style, "aria-pressed": false }, dot(group), group.name);
    button.onclick = () => {
      chosen = chosen === group ? null : group;
      data.groups.forEach((other, index) => {
        buttons[index].setAttribute("aria-pressed", other === chosen);
        for (const node of other.marks) node.classList.toggle("faded", isFaded(other));
      });
    };
    return button;
  });
  fill("legend", buttons);
}

// A row for each recording, all on one scale. Later rows are drawn as they near the view.
function showTimeline() {
  const span = sorted(data.recordings.map((each) => each.seconds)).at(-1);
  const rows = data.recordings.map((recording) => Object.assign(make("details", { class: "recording" }), { recording }));
  const draw = (row) => row.firstChild ?? drawRow(row, span);
  const watcher = new IntersectionObserver(
    (entries) => entries.forEach(({ isIntersecting, target }) => isIntersecting && draw(target)),
    { root: document.getElementById("timeline"), rootMargin: "600px" });
  rows.forEach((row, index) => (index < ROWS_AT_ONCE ? draw(row) : watcher.observe(row)));
  addEventListener("beforeprint", () => rows.forEach(draw));
  const key = data.recordings.some(({ pauses }) => pauses.length) && "Stripes: not recorded";
  fill("timeline", [make("div", { class: "row heads small" }, make("span", {}, key), axis(span), make("span", {}, "Time budget")), ...rows]);
}

function axis(span) {
  const steps = [0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600, 86400];
  const step = steps.find((seconds) => span / seconds <= (innerWidth < 700 ? 4 : 8)) ?? span;
  return make("svg", { class: "axis" }, Array.from({ length: Math.ceil((0.9 * span) / step) }, (_, tick) => {
    const x = `${(100 * tick * step) / span}%`;
    return [make("rect", { x, y: 6, width: 1, height: 11 }), make("text", { x, dx: 4, y: 15 }, span < 100 ? `${tick * step} s` : clock(tick * step))];
  }).flat());
}

function strip(recording, some, span) {
  const box = ([from, to]) => ({ x: `${(100 * from) / span}%`, width: `${(100 * (to - from)) / span}%`, height: "100%" });
  return make("svg", { class: "strip" },
    make("rect", { class: "ground", ...box([0, recording.seconds]) }),
    some.map((segment) => mark("rect", box(segment.seconds), data.groups[segment.group], segment)),
    recording.pauses.map((pause) => make("rect", { class: "pause", ...box(pause) })));
}

function drawRow(row, span) {
  const { recording } = row;
  const members = byGroup(recording.segments);
  const budget = data.groups.filter((group) => members.has(group)).map((group) => ({ group, some: members.get(group), seconds: sum(members.get(group).map(length)) }));
  const share = (seconds) => percent(seconds / recording.recorded);
  row.append(make("summary", { class: "row" },
    make("span", { class: "name" }, recording.name),
    strip(recording, recording.segments, span),
    make("span", { class: "budget" }, budget.map(({ group, seconds }) =>
      mark("i", { style: `width:${(100 * seconds) / recording.recorded}%`, title: `${group.name}: ${share(seconds)}, ${duration(seconds)}` }, group)))));
  const figures = (seconds, count) => make("span", { class: "figures" }, make("b", {}, share(seconds)), make("span", {}, duration(seconds)), make("span", {}, count));
  const rest = Math.max(0, recording.recorded - sum(budget.map(({ seconds }) => seconds)));
  const open = () => row.children[1] ?? row.append(make("div", { class: "lanes small" },
    budget.map(({ group, some, seconds }) => make("div", { class: "row" },
      make("span", { class: "name" }, dot(group), group.name), strip(recording, some, recording.seconds), figures(seconds, `${some.length} ×`))),
    make("div", { class: "row rest" }, make("span", { class: "name" }, "No label"), axis(recording.seconds), figures(rest))));
  row.ontoggle = open;
  row.open = data.recordings.length <= MOST_OPEN || recording === data.recordings[0];
  if (row.open) open();
}

function showMap() {
  if (!data.dots?.length) return;
  const shown = data.dots.map(([index, ...at]) => Object.assign(segments[index], { at }));
  const [across, down] = [0, 1].map((side) => {
    const values = sorted(shown.map((segment) => segment.at[side]));
    const [middle, range] = [(values[0] + values.at(-1)) / 2, values.at(-1) - values[0] || 1];
    return (segment) => 51 + (84 * (segment.at[side] - middle)) / range;
  });
  const radius = clamp(70 / Math.sqrt(shown.length), 2, 6);
  const dots = shown.map((segment) => mark("circle", { cx: `${across(segment)}%`, cy: `${down(segment)}%`, r: radius }, data.groups[segment.group], segment));
  const names = [...byGroup(shown)].map(([group, members]) => {
    const [x, y] = [median(members.map(across)), sorted(members.map(down))[Math.floor(members.length / 10)]];
    const distance = (segment) => Math.hypot(across(segment) - x, down(segment) - y);
    const anchor = members.reduce((best, each) => (distance(each) < distance(best) ? each : best));
    return Object.assign(make("text", { style: group.style }, group.name), { at: [across(anchor), down(anchor)] });
  });
  const map = make("svg", { role: "img", "aria-label": "Map of the segments" }, dots, names);
  fill("map", [map]);
  // A name stays inside the map, and moves up or down until it is clear of the earlier ones.
  new ResizeObserver(() => {
    const [{ width, height }, taken] = [map.getBoundingClientRect(), []];
    for (const name of names) {
      const half = name.getComputedTextLength() / 2;
      const x = clamp((name.at[0] * width) / 100, half, width - half);
      const isFree = (y) => y > 10 && y < height && taken.every((other) => Math.abs(other.x - x) > other.half + half + 4 || Math.abs(other.y - y) > 13);
      const y = [0, -14, 14, 28, -28, 42].map((shift) => (name.at[1] * height) / 100 - 12 + shift).find(isFree);
      if (y) taken.push({ x, y, half });
      for (const [key, value] of Object.entries({ x: `${(100 * x) / width}%`, y: `${(100 * (y ?? 0)) / height}%`, opacity: y ? 1 : 0 })) name.setAttribute(key, value);
    }
  }).observe(document.getElementById("map"));
  if (shown.length < segments.length) document.getElementById("dotted").textContent = `${shown.length.toLocaleString("en")} of the segments`;
}

function showFollows() {
  const follows = data.groups.map(() => data.groups.map(() => 0));
  for (const { segments: some } of data.recordings) some.slice(1).forEach(({ group }, before) => follows[some[before].group][group]++);
  const heads = data.groups.map((group) => make("th", { scope: "col" }, make("span", {}, group.name)));
  const rows = data.groups.map((group, row) => make("tr", {},
    make("th", { scope: "row" }, dot(group), group.name),
    follows[row].map((count, column) => {
      const share = count / (sum(follows[row]) || 1);
      const title = `${Math.round(100 * share)}% of the time, ${group.name} is followed by ${data.groups[column].name}`;
      return make("td", { style: `${group.style};--share:${count ? 10 + 70 * share : 0}%`, title }, count || "");
    })));
  fill("follows", [make("table", { class: data.groups.length > 8 ? "dense" : "" }, make("tr", {}, make("th", {}), heads), rows)]);
}

function showTips() {
  const tip = document.getElementById("tip");
  const [heading, canvas, detail] = [make("b", {}), make("canvas", {}), make("div", { class: "small" })];
  const player = new Player(canvas);
  tip.append(heading, canvas, detail);
  document.addEventListener("pointerover", ({ target: { segment }, clientX, clientY }) => {
    tip.hidden = !segment;
    if (!segment) return;
    const group = data.groups[segment.group];
    const [start, stop] = segment.seconds.map((seconds) => seconds.toFixed(2));
    heading.replaceChildren(dot(group), group.name);
    detail.replaceChildren(segment.recording.name, make("br", {}), `${start} to ${stop} s${segment.score === null ? "" : `, score ${segment.score}`}`,
      make("br", {}), `frames ${segment.frames.join(" to ")}`);
    canvas.style.display = segment.clip ? "" : "none";
    if (segment.clip) player.show(data.scenes[segment.clip.scene], segment.clip, group.colour, group.movement);
    const fits = clientY + tip.offsetHeight + 24 < innerHeight;
    tip.style.left = `${Math.max(4, Math.min(clientX + 16, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${fits ? clientY + 18 : clientY - tip.offsetHeight - 18}px`;
  });
}

for (const show of [showTotals, showGroups, showLegend, showTimeline, showMap, showFollows, showTips]) show();
