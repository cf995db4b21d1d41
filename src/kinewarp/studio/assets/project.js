// The page's copy of the review. It changes only when the server says so.

import { firstWhere } from "./dom.js";
import { call } from "./server.js";
import { groupColour } from "./viewer.js";

const NO_GROUP = { id: null, name: "No label yet", colour: "#5f7f9f" };
const events = new EventTarget();
let queue = Promise.resolve();
let timer;

export const project = { version: null, recordings: [], segments: new Map(), groups: [], saving: 0, lost: null, problems: [] };
export const on = (name, listener) => events.addEventListener(name, ({ detail }) => listener(detail));
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

export const groupOf = (segment) => project.groupsById.get(segment.group) ?? NO_GROUP;
export const stretchOf = ({ recording, start, stop }) => [recording, start, stop];
export const secondsOf = (stretch) => secondsAt(stretch.recording, stretch.stop) - secondsAt(stretch.recording, stretch.start);
export const secondsAt = (place, frame) => between(project.recordings[place].clock, "frames", "seconds", frame);
export const frameAt = (place, seconds) => between(project.recordings[place].clock, "seconds", "frames", seconds);

function between(clock, from, to, value) {
  const after = Math.min(Math.max(1, firstWhere(clock[from], (knot) => knot > value)), clock[from].length - 1);
  const share = (value - clock[from][after - 1]) / (clock[from][after] - clock[from][after - 1] || 1);
  return clock[to][after - 1] + share * (clock[to][after] - clock[to][after - 1]);
}

// Resolves once the machine has compared the segments or, if `settled`, learned from the last edit.
export async function machine(state = "ready") {
  while (!project[state] && !project.settled) await new Promise((go) => events.addEventListener("status", go, { once: true }));
}

// Resolves when the edit is on disk and shown.
export function edit(action, ...values) {
  project.saving++;
  emit("status");
  return inOrder(async () => {
    try {
      return take(await call("edit", action, values, project.revision, project.version));
    } finally {
      project.saving--;
      emit("status");
      listen(20);
    }
  });
}

export function listen(delay = 0) {
  clearTimeout(timer);
  timer = setTimeout(() => inOrder(async () => {
    try {
      take(await call("news", project.version));
    } catch (error) {
      project.lost = error.message;
      emit("status");
    }
    listen(project.lost ? 2000 : project.task ? 250 : project.settled ? 700 : 60);
  }), delay);
}

function inOrder(work) {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

function take(news) {
  const { recordings, segments, groups, gone, what, made, ...status } = news;
  const isOwn = what !== undefined;
  const isRefit = !isOwn && status.revision === project.revision;
  Object.assign(project, status, { lost: null });
  if (recordings) takeRecordings(recordings);
  if (segments) {
    const relabelled = takeSegments(segments, gone ?? []);
    takeGroups(groups);
    emit("change", { isWhole: Boolean(recordings), relabelled: isRefit ? relabelled : 0 });
  }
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
    const [old, now] = [project.segments.get(id), { id, recording, start, stop, group, score, confirmed: state === "confirmed" }];
    if (old && old.group !== null && old.group !== group) relabelled++;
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
  const all = groups.map((group) => ({ ...group, colour: groupColour(group.id), segments: [], confirmed: 0 }));
  project.groupsById = new Map(all.map((group) => [group.id, group]));
  for (const recording of project.recordings) recording.confirmed = 0;
  for (const segment of project.segments.values()) {
    const group = project.groupsById.get(segment.group);
    group?.segments.push(segment);
    if (group) group.confirmed += segment.confirmed;
    project.recordings[segment.recording].confirmed += segment.confirmed;
  }
  project.groups = all.filter((group) => group.segments.length).sort((a, b) => a.id - b.id);
}
