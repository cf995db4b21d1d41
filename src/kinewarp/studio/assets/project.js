// The page's copy of the review. It changes only when the server says so.

import { firstWhere } from "./dom.js";
import { call } from "./server.js";
import { groupColour } from "./viewer.js";

const NO_GROUP = { id: null, name: "No label yet", colour: "#5f7f9f" };
const NOTHING_COLOUR = "#8a909c";
const events = new EventTarget();
let queue = Promise.resolve();
let timer;

// `groups` are the actions; `groupsById` also has the label of the background, if it is in use.
export const project = {
  version: null, recordings: [], segments: new Map(), groups: [], groupsById: new Map(),
  saving: 0, lost: null, problems: [], missing: [], undo: [], redo: [],
};
export const NOTHING = { name: "nothing", colour: NOTHING_COLOUR, key: "N", isNothing: true };
export const on = (name, listener) => events.addEventListener(name, ({ detail }) => listener(detail));
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

export const groupOf = (segment) => project.groupsById.get(segment.group) ?? NO_GROUP;
export const stretchOf = ({ recording, start, stop }) => [recording, start, stop];
export const FEWEST_FRAMES = 2; // of a segment, as on the server
export const segmentsAt = (stretch) => project.recordings[stretch.recording].segments.filter((each) => overlaps(each, stretch));
export const overlaps = (a, b) => a.recording === b.recording && a.start < b.stop && b.start < a.stop;
export const secondsOf = (stretch) => secondsAt(stretch.recording, stretch.stop) - secondsAt(stretch.recording, stretch.start);
export const secondsAt = (place, frame) => between(project.recordings[place].clock, "frames", "seconds", frame);
export const frameAt = (place, seconds) => between(project.recordings[place].clock, "seconds", "frames", seconds);

function between(clock, from, to, value) {
  const after = Math.min(Math.max(1, firstWhere(clock[from], (knot) => knot > value)), clock[from].length - 1);
  const share = (value - clock[from][after - 1]) / (clock[from][after] - clock[from][after - 1] || 1);
  return clock[to][after - 1] + share * (clock[to][after] - clock[to][after - 1]);
}

// Resolves when the edit is on disk and shown. Edits are sent one at a time, and `values` is
// called when this one's turn comes, so that it can use the names that earlier edits gave.
export function edit(action, values) {
  project.saving++;
  emit("status");
  return inOrder(async () => {
    try {
      return take(await call("edit", action, values(), project.revision, project.version));
    } finally {
      project.saving--;
      emit("status");
      listen(20);
    }
  });
}

// Asks for news again and again, but not while `project.isHeld`, as it is during a drag.
export function listen(delay = 0) {
  clearTimeout(timer);
  timer = setTimeout(() => inOrder(async () => {
    try {
      if (!project.isHeld) take(await call("news", project.version));
    } catch (error) {
      project.lost = error.message;
      emit("status");
    }
    listen(project.lost ? 2000 : project.task || project.refitted !== project.revision ? 150 : 700);
  }), delay);
}

function inOrder(work) {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

function take(news) {
  const { recordings, segments, groups, gone, what, made, touched, ...status } = news;
  const isOwn = what !== undefined;
  const isRefit = !isOwn && status.revision === project.revision;
  const isFitted = status.refitted !== project.refitted;
  Object.assign(project, status, { lost: null });
  if (recordings) takeRecordings(recordings);
  if (segments) {
    const relabelled = takeSegments(segments, gone ?? []);
    takeGroups(groups);
    emit("change", { isWhole: Boolean(recordings), isRefit, relabelled: isRefit ? relabelled : 0 });
  }
  if (isFitted && project.version !== null) emit("fit");
  emit("status");
  return news;
}

function takeRecordings(recordings) {
  project.segments = new Map();
  project.recordings = recordings.map((recording, place) => ({
    ...recording,
    place,
    rate: recording.fps ?? 30,
    clock: project.recordings[place]?.name === recording.name && project.recordings[place].frames === recording.frames
      ? project.recordings[place].clock
      : { frames: [0, recording.frames], seconds: [0, recording.seconds] },
    segments: [],
  }));
}

function takeSegments(rows, gone) {
  const [stale, added] = [new Set(), []];
  let relabelled = 0;
  for (const id of gone) {
    stale.add(project.segments.get(id)?.recording);
    project.segments.delete(id);
  }
  for (const [id, recording, start, stop, group, , state, score] of rows) {
    const [old, now] = [project.segments.get(id), { id, recording, start, stop, group, score, confirmed: state === "confirmed", isFixed: state !== "guessed" }];
    if (old?.group !== group) relabelled++;
    if (old?.start !== start) stale.add(recording);
    if (old) Object.assign(old, now);
    else added.push(now);
  }
  for (const segment of added) {
    project.segments.set(segment.id, segment);
    project.recordings[segment.recording].segments.push(segment);
  }
  for (const recording of project.recordings.filter(({ place }) => stale.has(place))) {
    recording.segments = recording.segments.filter(({ id }) => project.segments.has(id)).sort((a, b) => a.start - b.start);
  }
  return relabelled;
}

function takeGroups(groups) {
  const look = ({ id, name }) => (name.toLowerCase() === NOTHING.name ? { ...NOTHING, name } : { colour: groupColour(id) });
  const all = groups.map((group) => ({ ...group, ...look(group), segments: [], confirmed: 0 }));
  project.groupsById = new Map(all.map((group) => [group.id, group]));
  for (const recording of project.recordings) Object.assign(recording, { actions: 0, confirmedFrames: 0 });
  for (const segment of project.segments.values()) {
    const group = project.groupsById.get(segment.group);
    group?.segments.push(segment);
    if (group) group.confirmed += segment.confirmed;
    const recording = project.recordings[segment.recording];
    recording.actions += !group?.isNothing;
    if (segment.confirmed) recording.confirmedFrames += segment.stop - segment.start;
  }
  project.groups = all.filter((group) => !group.isNothing && (group.named || group.segments.length)).sort((a, b) => a.id - b.id);
}
