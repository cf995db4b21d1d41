// A dot for each segment, with like ones together.

import { byKey, confirm, findLike, newLabel, remove, reveal, why } from "./commands.js";
import { arrange, clamp, counted, fill, iconButton, make, median, notice } from "./dom.js";
import { inspector } from "./inspector.js";
import { groupOf, project } from "./project.js";
import { pick, select, selected, selection } from "./selection.js";
import { call } from "./server.js";
import { tile, whereIs } from "./tiles.js";
import { disc, penOf, shortened } from "./viewer.js";

const MARGIN = 56; // pixels around the dots, which leaves room for names
const REACH = 14; // pixels within which the pointer picks a dot
const CLIPS_AT_ONCE = 24; // of a selection; each plays, which costs time
const canvas = make("canvas", { role: "img", "aria-label": "Map of the segments" });
const cover = make("div.cover");
const panel = inspector({ advice: "Click a dot to see it, or draw a loop around several. Scroll to zoom, and drag with the right button to move the map.", commands: [reveal], hasPreview: true });
const view = { zoom: 1, x: 0, y: 0 };
const [tools, caught, strip] = [make("div.view-controls"), make("h3"), make("div.strip")];
const tray = make("section.tray", { hidden: true }, caught, strip);
let [dots, lasso, asked, isQueued, isMoveTool, moved] = [[], null, null, false, false, null];
let [tiles, shownClips] = [new Map(), CLIPS_AT_ONCE];

const placeOf = ({ x, y }) => [
  view.x + view.zoom * (MARGIN + x * (canvas.clientWidth - 2 * MARGIN)),
  view.y + view.zoom * (MARGIN + y * (canvas.clientHeight - 2 * MARGIN)),
];

function placed() {
  const [left, top] = placeOf({ x: 0, y: 0 });
  const [right, bottom] = placeOf({ x: 1, y: 1 });
  return dots.filter(({ id }) => project.segments.has(id))
    .map(({ id, x, y }) => ({ segment: project.segments.get(id), at: [left + x * (right - left), top + y * (bottom - top)] }));
}

async function load() {
  if (!dots.length) fill(cover, notice("Drawing the map…", ""));
  try {
    const [request, rows] = [asked, await call("map")];
    if (request !== asked) return;
    dots = rows.map(([id, x, y]) => ({ id, x, y }));
    fill(cover, !dots.length && notice("There are no segments yet", "Mark some on the timeline."));
    redraw();
  } catch (error) {
    fill(cover, notice("There is no map", error.message));
  }
}

function redraw() {
  if (!isQueued) requestAnimationFrame(draw);
  isQueued = true;
}

function draw() {
  isQueued = false;
  const { pen, ink } = penOf(canvas);
  const all = placed();
  const radius = clamp((110 * Math.sqrt(view.zoom)) / Math.sqrt(all.length), 2, 7);
  for (const { segment, at } of all) {
    pen.globalAlpha = segment.confirmed ? 1 : 0.6;
    disc(pen, at, radius, groupOf(segment).colour);
    if (segment.confirmed && radius > 3) disc(pen, at, radius / 2.6, ink("panel"));
  }
  Object.assign(pen, { globalAlpha: 1, strokeStyle: ink("ink"), lineWidth: selection.ids.size > 1 ? 1.2 : 2 });
  for (const { at } of all.filter(({ segment }) => selection.ids.has(segment.id))) {
    pen.beginPath();
    pen.arc(...at, radius + (selection.ids.size > 1 ? 0.5 : 3), 0, 2 * Math.PI);
    pen.stroke();
  }
  Object.assign(pen, { font: `600 13px ${ink("font")}`, textAlign: "center", strokeStyle: ink("panel"), lineWidth: 4, fillStyle: ink("ink") });
  drawNames(pen, all, radius);
  if (!lasso) return;
  Object.assign(pen, { strokeStyle: ink("accent"), fillStyle: ink("accent"), lineWidth: 1.5 }).stroke(lasso.path);
  Object.assign(pen, { globalAlpha: 0.1 }).fill(lasso.path);
}

// Each name stands over its dots. Where names would collide, the larger group's is kept.
function drawNames(pen, all, radius) {
  const drawn = [];
  for (const [group, members] of [...Map.groupBy(all, ({ segment }) => groupOf(segment))].sort((a, b) => b[1].length - a[1].length)) {
    const x = median(members.map(({ at }) => at[0]));
    const heights = Float64Array.from(members.filter(({ at }) => Math.abs(at[0] - x) < 60 * view.zoom), ({ at }) => at[1]).sort();
    const y = heights[Math.floor(heights.length / 20)] - radius - 10;
    const name = shortened(pen, group.name, 180);
    const half = pen.measureText(name).width / 2;
    if (drawn.some((other) => Math.abs(other.x - x) < other.half + half + 6 && Math.abs(other.y - y) < 16)) continue;
    drawn.push({ x, y, half });
    pen.strokeText(name, x, y);
    pen.fillText(name, x, y);
  }
}

function nearest({ offsetX, offsetY }) {
  let [best, least] = [null, REACH];
  for (const { segment, at } of placed()) {
    const distance = Math.hypot(at[0] - offsetX, at[1] - offsetY);
    if (distance < least) [best, least] = [segment, distance];
  }
  return best;
}

// Moves the view, but keeps part of the map in it.
function show(x, y, zoom) {
  const kept = (shift, size) => clamp(shift, size * (0.4 - zoom), 0.6 * size);
  Object.assign(view, { x: kept(x, canvas.clientWidth), y: kept(y, canvas.clientHeight), zoom });
  redraw();
}

function zoomBy(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const zoom = clamp(view.zoom * factor, 1, 60);
  show(x - ((x - view.x) * zoom) / view.zoom, y - ((y - view.y) * zoom) / view.zoom, zoom);
}

function showTools() {
  const tool = (title, isMove) => make("button", { "aria-pressed": isMoveTool === isMove, onclick: () => showTools((isMoveTool = isMove)) }, title);
  fill(tools, make("div.switch", {}, tool("Select", false), tool("Move", true)), make("div.switch", {},
    iconButton("minus", "Zoom out", () => zoomBy(1 / 1.6)), iconButton("plus", "Zoom in", () => zoomBy(1.6)), iconButton("fit", "Show the whole map", () => show(0, 0, 1))));
}

// The clips of several selected segments. A click takes one out of the selection.
function showCatch() {
  const segments = selected();
  tray.hidden = segments.length < 2;
  const shown = tray.hidden ? [] : segments.slice(0, shownClips);
  const drop = (segment) => select(selected().filter((other) => other !== segment));
  tiles = new Map(shown.map((segment) => [segment, tiles.get(segment)?.update() ?? tile(segment, { onclick: () => drop(segment) })]));
  fill(caught, counted(segments.length, "segment"), make("span", {}, "Click a clip to leave it out"));
  const more = make("button", { onclick: () => showCatch((shownClips += CLIPS_AT_ONCE)) }, "Show more");
  arrange(strip, [...tiles.values(), ...(shown.length < segments.length ? [more] : [])]);
}

showTools();
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  if (isMoveTool || event.button > 0 || event.altKey) moved = 0;
  else lasso = { path: new Path2D(`M${event.offsetX} ${event.offsetY}`), length: 0 };
};
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onpointermove = (event) => {
  if (moved !== null) {
    moved += Math.hypot(event.movementX, event.movementY);
    return show(view.x + event.movementX, view.y + event.movementY, view.zoom);
  }
  if (lasso) {
    lasso.path.lineTo(event.offsetX, event.offsetY);
    lasso.length += Math.hypot(event.movementX, event.movementY);
    return redraw();
  }
  const segment = nearest(event);
  canvas.style.cursor = segment ? "pointer" : isMoveTool ? "grab" : "crosshair";
  canvas.title = segment ? `${groupOf(segment).name}\n${whereIs(segment)}` : "";
};
canvas.onpointerup = (event) => {
  const [loop, segment, pen] = [lasso, nearest(event), canvas.getContext("2d")];
  const wasMove = moved > 4 || event.button > 0;
  [lasso, moved, shownClips] = [null, null, CLIPS_AT_ONCE];
  if (wasMove) return;
  if (loop?.length > REACH) {
    const inside = placed().filter(({ at }) => pen.isPointInPath(loop.path, ...at.map((value) => value * devicePixelRatio)));
    select([...(event.shiftKey ? selected() : []), ...inside.map((each) => each.segment)]);
  } else if (segment) pick(segment, event, []);
  else select([]);
};
canvas.ondblclick = () => reveal.when() && reveal.run();
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) show(view.x - event.deltaX, view.y, view.zoom);
  else zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)), event.offsetX, event.offsetY);
}, { passive: false });
new ResizeObserver(redraw).observe(canvas);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

export default {
  title: "Map",
  node: make("div.beside", {}, make("div.map", {}, canvas, make("p.soft", {}, "Like movements lie together. A ring is a confirmed segment."), tools, tray, cover), panel),
  commands: [],
  hints: [confirm, byKey, newLabel, remove, why, findLike, reveal],
  update() {
    let edges = 0; // a dot moves only when its segment's edges do
    for (const segment of project.segments.values()) edges += segment.id + segment.start + 3 * segment.stop;
    if (asked !== edges) load((asked = edges));
    redraw();
    showCatch();
    panel.update();
  },
};
