// The player over the timeline, where segments are corrected.

import { addStretch, byKey, canLabel, confirm, findLike, groupForKey, newLabel, remove, why } from "./commands.js";
import { clamp, clockText, dot, fill, firstWhere, icon, iconButton, make } from "./dom.js";
import { perform } from "./edits.js";
import { firstSteps } from "./first-steps.js";
import { inspector } from "./inspector.js";
import { Marker } from "./marker.js";
import { groupOf, on, project, secondsAt } from "./project.js";
import { recordingList } from "./recording-list.js";
import { onlySelected, select, selected, selection, subject } from "./selection.js";
import { call } from "./server.js";
import { Stage } from "./stage.js";
import { Track } from "./track.js";
import { pyramid } from "./track-drawing.js";
import { bytesOf } from "./viewer.js";

const FIRST_SECONDS = 45; // in view at first, in which short segments can be told apart
const head = { frame: 0, isPlaying: false, until: Infinity, watchedFrom: 0 };
const resize = (segment, start, stop) => perform("resize", segment.id, start, stop);
const [stage, track] = [new Stage(), new Track({ seek, audition, resize })];
let [recording, lastTime, painted, changes] = [null, 0, {}, 0];

const frameNow = () => Math.floor(head.frame);
const marker = new Marker(() => [recording, frameNow()]);
// Label keys start and end a behaviour, unless they have a selection to label.
const isMarking = () => Boolean(marker.open) || (head.isPlaying && head.until === Infinity) || !canLabel();
const segmentAt = (frame) => {
  const segment = recording.segments[firstWhere(recording.segments, ({ stop }) => stop > frame)];
  return segment?.start <= frame ? segment : null;
};
const here = () => selected().filter((segment) => segment.recording === recording.place);
const editable = () => (onlySelected()?.recording === recording.place ? onlySelected() : null);
const splittable = () => frameNow() >= segmentAt(head.frame)?.start + 2 && frameNow() <= segmentAt(head.frame).stop - 2;

function seek(frame) {
  Object.assign(head, { frame: clamp(frame, 0, recording.frames - 1), isPlaying: false });
  head.watchedFrom = frameNow();
}

function audition({ start, stop }) {
  Object.assign(head, { frame: start, isPlaying: true, until: stop - 1, watchedFrom: start });
}

function goTo(segment) {
  if (!segment) return;
  if (segment.recording !== recording?.place) open(project.recordings[segment.recording]);
  if (project.segments.has(segment.id)) select([segment]);
  else select([], segment);
  track.bringIntoView(segment);
  audition(segment);
}

function step(way) {
  const actionsOf = (each) => each.segments.filter((segment) => !groupOf(segment).isNothing);
  const [segments, from] = [actionsOf(recording), editable()?.start ?? head.frame - way / 2];
  const near = way > 0 ? segments.find(({ start }) => start > from) : segments.findLast(({ start }) => start < from);
  const others = way > 0 ? project.recordings.slice(recording.place + 1) : project.recordings.slice(0, recording.place).reverse();
  goTo(near ?? others.map(actionsOf).find((some) => some.length)?.at(way > 0 ? 0 : -1));
}

function nudge(frames) {
  seek(frameNow() + frames);
  if (head.frame < track.view.start || head.frame > track.view.start + track.view.span) track.show(head.frame - track.view.span / 2);
}

async function open(chosen) {
  if (!chosen || chosen === recording) return;
  marker.end();
  track.recording = recording = chosen;
  if (!here().length) select([]);
  track.show(0, FIRST_SECONDS * chosen.rate);
  seek(0);
  stage.open(chosen);
  list.update(chosen);
  loadCertainty();
  if (chosen.activity) return;
  const outline = await call("outline", chosen.place).catch(() => null); // the stage says what is wrong
  if (outline) Object.assign(chosen, { clock: outline, activity: pyramid(bytesOf(outline.activity)), missing: pyramid(bytesOf(outline.missing)) });
  changes++;
}

async function loadCertainty() {
  const shown = recording;
  const text = await call("certainty", shown.place).catch(() => null); // the page's banner says what is wrong
  shown.certainty = text && pyramid(bytesOf(text));
  changes++;
}

async function acceptWatched() {
  const [start, stop] = [head.watchedFrom, frameNow() + 1];
  if (await perform("accept", [recording.place, start, stop])) head.watchedFrom = stop;
}

const play = {
  title: "Play or pause",
  keys: ["Space"],
  run: () => Object.assign(head, { isPlaying: !head.isPlaying, until: Infinity, frame: head.frame >= recording.frames - 1 ? 0 : head.frame }),
};
const mark = { ...byKey, title: "Start or end a behaviour", when: isMarking, run: (pressed) => marker.toggle(groupForKey(pressed)) };
const acceptSoFar = { title: "Accept up to here", keys: ["Shift+Enter"], when: () => !marker.open && frameNow() > head.watchedFrom, run: acceptWatched };
const cancel = { title: "Cancel a drag or a behaviour", keys: ["Escape"], when: () => Boolean(track.drag || marker.open), run: () => (track.drag ? track.cancelDrag() : marker.cancel()) };
const neighbours = { title: "Previous or next segment", keys: ["ArrowUp", "ArrowDown"], shown: "↑ ↓", run: (name) => step(name === "ArrowUp" ? -1 : 1) };
const add = { title: "Add", keys: ["A"], when: () => Boolean(selection.stretch), run: () => addStretch() };
const split = { title: "Split", keys: ["S"], when: splittable, run: () => perform("split", segmentAt(head.frame).id, frameNow()) };
const join = { title: "Join", keys: ["J"], when: () => here().length > 1, run: () => perform("join", here().map(({ id }) => id)).then(() => select(here())) };
const zoom = { title: "Zoom", keys: ["+", "=", "-"], shown: "+ −", repeats: true, run: (name) => track.zoom(name === "-" ? 1.6 : 1 / 1.6, head.frame) };
const fit = { title: "Show the whole recording", keys: ["0"], run: () => track.show(0, Infinity) };
const commands = [
  play,
  mark,
  acceptSoFar,
  cancel,
  neighbours,
  { title: "One frame", keys: ["ArrowLeft", "ArrowRight"], shown: "← →", repeats: true, run: (name) => nudge(name === "ArrowLeft" ? -1 : 1) },
  { title: "One second", keys: ["Shift+ArrowLeft", "Shift+ArrowRight"], shown: "Shift+← →", repeats: true, run: (name) => nudge(Math.ceil(recording.rate) * (name.endsWith("Left") ? -1 : 1)) },
  { title: "Previous or next recording", keys: ["[", "]"], shown: "[ ]", run: (name) => open(project.recordings[recording.place + (name === "[" ? -1 : 1)]) },
  zoom,
  fit,
  { ...add, title: "Add the dragged stretch as a segment" },
  { ...split, title: "Split at the playhead" },
  { ...join, title: "Join the selected segments" },
  { title: "Start the segment at the playhead", keys: ["I"], when: () => Boolean(editable()), run: () => resize(editable(), frameNow(), editable().stop) },
  { title: "End the segment at the playhead", keys: ["O"], when: () => Boolean(editable()), run: () => resize(editable(), editable().start, frameNow() + 1) },
  { title: "Select all in this recording", keys: ["Mod+A"], run: () => select(recording.segments) },
];

const list = recordingList(open);
const panel = inspector({
  advice: "Play, and press a label's key where the behaviour starts and where it ends. Or click a segment, or drag across the timeline.",
  commands: [split, join, add, acceptSoFar],
  marking: { isOn: isMarking, marker },
});
const playButton = make("button.primary.round.repeats", { title: "Play or pause (Space)", "aria-label": "Play or pause", onclick: play.run });
const speed = make("select", { "aria-label": "Speed", onchange: () => speed.blur() }, [0.25, 0.5, 1, 2, 4, 8, 16].map((value) => make("option", { value, selected: value === 1 }, `${value}×`)));
const [time, frameText, badge] = [make("span.time"), make("span.soft.frame"), make("div.badge")];
stage.node.append(badge);
const node = make("div.timeline", {}, list,
  make("section.editor", {}, firstSteps, stage.node,
    make("div.transport", {},
      iconButton("previous", "Previous segment (↑)", () => step(-1)), playButton, iconButton("next", "Next segment (↓)", () => step(1)),
      time, frameText, speed,
      iconButton("minus", "Zoom out (−)", () => zoom.run("-")), iconButton("plus", "Zoom in (+)", () => zoom.run("+")), iconButton("fit", `${fit.title} (0)`, fit.run)),
    track.canvas, track.certainty, track.overview),
  panel);

// Runs `paint` only when what it depends on has changed.
function whenChanged(name, facts, paint) {
  if (painted[name] !== String(facts) && paint() !== false) painted[name] = String(facts);
}

requestAnimationFrame(function tick(now) {
  requestAnimationFrame(tick);
  const elapsed = Math.min(0.1, (now - lastTime) / 1000);
  lastTime = now;
  if (!node.isConnected || !recording) return;
  const look = [changes, stage.node.clientWidth, stage.node.clientHeight, devicePixelRatio, getComputedStyle(node).color];
  const [frame, segment, { view }] = [frameNow(), segmentAt(head.frame), track];
  whenChanged("stage", [look, head.frame, stage.version], () => stage.draw(head.frame, segment));
  whenChanged("track", [look, head.frame, view.start, view.span, track.moving?.start, track.moving?.stop, marker.open?.start], () => track.draw(head.frame, marker.segment()));
  whenChanged("certainty", [look, view.start, view.span], () => track.drawCertainty());
  whenChanged("overview", [look, view.start, view.span], () => track.drawOverview());
  whenChanged("button", head.isPlaying, () => fill(playButton, icon(head.isPlaying ? "pause" : "play")));
  whenChanged("panel", [splittable(), acceptSoFar.when(), isMarking(), marker.open?.label.name], panel.update);
  whenChanged("badge", [changes, segment?.id, marker.open?.label.name], () => {
    const label = marker.open?.label ?? (segment && groupOf(segment));
    fill(badge, label && [dot(label.colour), make("span.name", {}, label.name), marker.open && make("span.soft", {}, "marking…")]);
  });
  whenChanged("time", [changes, frame], () => {
    fill(time, clockText(secondsAt(recording.place, frame), 2), make("span.soft", {}, ` / ${clockText(recording.seconds, 2)}`));
    frameText.textContent = `frame ${frame}${recording.fps ? "" : " · 30 fps assumed"}`;
  });
  if (!head.isPlaying) return;
  const [end, wasInView] = [Math.min(head.until, recording.frames - 1), head.frame <= view.start + view.span];
  head.frame = Math.min(end, stage.advance(head.frame, elapsed * speed.value));
  head.isPlaying = head.frame < end;
  if (head.frame >= recording.frames - 1) marker.end(recording.frames);
  if (wasInView && head.frame > view.start + view.span && !track.drag) track.show(head.frame - view.span / 10);
});

on("selection", () => changes++);
on("change", () => changes++);
on("fit", () => recording && loadCertainty());
on("stepped", (stretch) => {
  if (!stretch) return;
  open(project.recordings[stretch.recording]);
  track.bringIntoView(stretch);
  if (!head.isPlaying) seek(stretch.start);
});

export default {
  title: "Timeline",
  node,
  commands,
  hints: [play, { ...mark, title: "Mark or label" }, neighbours, { ...confirm, title: "Confirm" }, acceptSoFar, newLabel, split, remove, why, findLike],
  enter() {
    if (subject()) goTo(subject());
    else select(recording ? here() : []);
  },
  update() {
    if (!project.recordings.includes(recording)) open(project.recordings[recording?.place] ?? project.recordings[0]);
    firstSteps.update();
    list.update(recording);
    panel.update();
  },
  leave() {
    head.isPlaying = false;
    marker.end();
  },
};
