// The large player: any frame of a recording, fetched in chunks as it plays.

import { toast } from "./dialogs.js";
import { duration, fill, firstWhere, iconButton, make } from "./dom.js";
import { frameAt, groupOf, secondsAt } from "./project.js";
import { angle, sceneOf, setOffset } from "./scenes.js";
import { call, inTurn, request } from "./server.js";
import { lanesThatFit } from "./curves.js";
import { Viewer, clamp, penOf, plate, sheetOf } from "./viewer.js";

const CURVE_SECONDS = 8; // of curves in view, a few actions
const FEWEST_CURVE_FRAMES = 120; // a slow logger needs more time to show a shape
const SECONDS_AROUND = [3, 1]; // of points, before and after the playhead
const RUNS_AHEAD = 3; // of pictures, loaded before they are due
const LONGEST_WAIT_SECONDS = 1.5; // playing crosses a longer pause in this time

// Numbered items that arrive in runs of `length`. The oldest runs are dropped.
class Chunks {
  runs = new Map();
  position = 0;

  constructor({ length, total, kept, load, onLoad, onError }) {
    Object.assign(this, { length, total, kept, load, onLoad, onError });
  }

  // The run that holds an item; undefined until it has arrived.
  get(item) {
    const { runs, length } = this;
    const index = Math.floor(item / length);
    if (item < 0 || item >= this.total) return undefined;
    if (!runs.has(index) && !this.isClosed) {
      runs.set(index, undefined);
      // One request at a time and in order, which is how a video decodes fastest.
      this.queue = Promise.resolve(this.queue).then(() => inTurn(async () => {
        // After quick scrubbing, most of what was asked for is no longer wanted.
        if (this.isClosed || Math.abs(this.position / length - index) > this.kept / 2) runs.delete(index);
        else runs.set(index, await this.load(index * length));
        this.onLoad();
      }, true)).catch(this.onError);
      const distance = (other) => Math.abs(other - this.position / length);
      if (runs.size > this.kept) runs.delete([...runs.keys()].sort((a, b) => distance(b) - distance(a))[0]);
    }
    return runs.get(index);
  }
}

export class Stage {
  canvas = make("canvas", { role: "img", "aria-label": "The recording at the playhead" });
  message = make("p.message");
  controls = make("div.view-controls");
  node = make("div.stage", {}, this.canvas, this.message, this.controls);
  viewer = new Viewer(this.canvas, angle);

  constructor() {
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)));
    }, { passive: false });
    new ResizeObserver(() => this.scene && this.showControls()).observe(this.node);
  }

  // Differs whenever the picture would, apart from the playhead and the segments.
  get version() {
    return [this.viewer.changes, angle.turn, angle.tilt];
  }

  async open(recording) {
    for (const chunks of [this.frames, this.pictures]) if (chunks) chunks.isClosed = true;
    const opening = (this.opening = {});
    Object.assign(this, { recording, scene: null, frames: null, pictures: null, hasFailed: false });
    this.message.textContent = "Opening the recording…";
    penOf(this.canvas);
    const onError = (error) => opening === this.opening && this.fail(error);
    const scene = await sceneOf(recording.place).catch(onError);
    if (!scene || opening !== this.opening) return;
    const { place, frames, rate } = recording;
    const shared = { onError, onLoad: () => this.viewer.changes++ };
    const step = scene.video && scene.overlay ? 1 : clamp(Math.floor(rate / (scene.kind === "points" ? 60 : 200)), 1, 4096);
    if (scene.kind !== "pictures") {
      const load = async (first) => new Float32Array(await (await request("window", place, first * step, 512, step)).arrayBuffer());
      this.frames = new Chunks({ ...shared, length: 512, total: frames / step, kept: 64, load });
    }
    if (scene.video) {
      const load = async (first) => sheetOf(await call("pictures", place, first, 8, scene.kind === "curves" ? 640 : 1024));
      this.pictures = new Chunks({ ...shared, length: 8, total: frames / scene.video.step, kept: 10, load });
    }
    // The whole picture is the natural first view of a video, and a close one of anything else.
    const kind = String([scene.kind, scene.overlay]);
    if (kind !== this.kind) Object.assign(this.viewer.camera, { follows: scene.kind === "points" && !scene.overlay, zoom: 1 });
    this.viewer.camera.cut();
    Object.assign(this, { scene, step, kind });
    if (scene.problem) toast(scene.problem, { isError: true });
    this.showControls();
  }

  fail(error) {
    this.message.textContent = error.message;
    this.hasFailed = true;
    fill(this.controls);
    this.viewer.changes++;
  }

  zoom(factor) {
    const { camera } = this.viewer;
    camera.zoom = clamp(camera.zoom * factor, camera.follows || this.scene?.kind === "curves" ? 0.2 : 1, 16);
    this.viewer.changes++;
  }

  showControls() {
    const { scene, viewer, recording } = this;
    const { camera, shows } = viewer;
    const button = (text, title, isOn, change) => make("button", {
      title,
      "aria-pressed": isOn,
      onclick: () => {
        change();
        camera.cut();
        this.showControls();
      },
    }, text);
    const view = (follows) => () => Object.assign(camera, { follows, zoom: 1, pan: [0, 0] });
    const lanes = scene.lanes && lanesThatFit(scene, this.node.clientHeight - 64);
    this.offset ??= make("input", { type: "number", step: "any", "aria-label": "Video offset in seconds", onchange: () => this.changeOffset() });
    if (document.activeElement !== this.offset) this.offset.value = scene.video?.offset ?? 0;
    fill(this.controls,
      scene.video && scene.video.offset !== null && shows.video &&
        make("label", { title: `The time in ${scene.video.name} at which ${recording.name} starts` }, "Video offset", this.offset, "s"),
      scene.video && scene.kind !== "pictures" && make("div.switch", {},
        button("Video", "Show the video", shows.video, () => (shows.video = !shows.video)),
        scene.overlay && shows.video && button("Points", "Show the points over the video", shows.points, () => (shows.points = !shows.points))),
      scene.kind === "points" && make("div.switch", {},
        button("Follow", "Keep the bodies in view", camera.follows, view(true)), button("Fixed", "Show the whole area", !camera.follows, view(false))),
      lanes < scene.lanes?.length && make("div.switch", {},
        button("More signals", "Show the next signals", false, () => (viewer.firstLane = viewer.firstLane + lanes < scene.lanes.length ? viewer.firstLane + lanes : 0))),
      make("div.switch", {}, iconButton("minus", "Zoom the picture out", () => this.zoom(1 / 1.5)), iconButton("plus", "Zoom the picture in", () => this.zoom(1.5))));
    viewer.changes++;
  }

  async changeOffset() {
    const { recording, offset } = this;
    if (!Number.isFinite(offset.valueAsNumber)) return this.showControls();
    offset.blur();
    try {
      await setOffset(recording.place, offset.valueAsNumber);
      if (recording === this.recording) await this.open(recording);
    } catch (error) {
      toast(error.message, { isError: true });
    }
  }

  // The playhead after `seconds` of playing from `frame`, by the recording's own clock. It waits
  // for pictures that are still loading.
  advance(frame, seconds) {
    const { place } = this.recording;
    const interval = secondsAt(place, Math.floor(frame) + 1) - secondsAt(place, Math.floor(frame));
    const haste = this.isPause(Math.floor(frame) + 1) ? Math.max(1, interval / LONGEST_WAIT_SECONDS) : 1;
    const next = frameAt(place, secondsAt(place, frame) + seconds * haste);
    const prefetched = this.isShowingVideo ? frame + RUNS_AHEAD * this.pictures.length * this.scene.video.step : Infinity;
    const reached = Math.min(next, prefetched, haste > 1 ? Math.floor(frame) + 1 : Infinity, this.recording.frames - 1);
    return this.hasFailed || this.has(reached) ? reached : frame;
  }

  isPause(frame) {
    const pauses = this.recording.clock.pauses ?? [];
    return pauses[firstWhere(pauses, (each) => each >= frame)] === frame;
  }

  has(frame) {
    return Boolean(this.scene && (!this.frames || this.frames.get(frame / this.step)) && (!this.isShowingVideo || this.pictureAt(frame)));
  }

  get isShowingVideo() {
    return Boolean(this.pictures) && (this.viewer.shows.video || this.scene.kind === "pictures");
  }

  pictureAt(frame) {
    const number = Math.floor(frame / this.scene.video.step);
    const sheet = this.pictures.get(number);
    return sheet && { sheet, index: number % this.pictures.length };
  }

  valuesAt(sample) {
    const { scene, frames } = this;
    const width = scene.lanes ? scene.lanes.at(-1).first + scene.lanes.at(-1).axes.length : 3 * scene.names.length;
    return frames.get(sample)?.subarray((sample % frames.length) * width, ((sample % frames.length) + 1) * width);
  }

  // Draws the fractional `frame`, and says whether all of it had arrived.
  draw(frame, segment) {
    const { scene, recording: { place, rate, segments }, step, viewer } = this;
    if (this.frames) this.frames.position = frame / step;
    if (this.pictures) this.pictures.position = frame / scene.video.step;
    const isComplete = this.has(frame);
    if (!scene || this.hasFailed) return Boolean(penOf(this.canvas));
    this.message.textContent = this.frames && !this.frames.get(frame / step) ? "Loading…" : "";
    this.frames?.get(frame / step + this.frames.length);
    for (let ahead = 1; this.isShowingVideo && ahead <= RUNS_AHEAD; ahead++) this.pictures.get(this.pictures.position + ahead * this.pictures.length);

    const sample = Math.floor(frame / step);
    const isPaused = frame % 1 > 0 && this.isPause(Math.floor(frame) + 1);
    const seconds = secondsAt(place, isPaused ? frame : sample * step);
    const half = Math.max(CURVE_SECONDS, FEWEST_CURVE_FRAMES / rate) / viewer.camera.zoom / 2;
    const [back, ahead] = scene.kind === "curves" ? [half, half] : SECONDS_AROUND;
    const span = [seconds - back, seconds + ahead];
    const [first, last] = span.map((time) => clamp(frameAt(place, time), 0, this.recording.frames - 1));
    const bands = segments.slice(firstWhere(segments, ({ stop }) => stop > first), firstWhere(segments, ({ start }) => start > last))
      .map((each) => ({ from: secondsAt(place, each.start), to: secondsAt(place, each.stop - 1) + 1 / rate, colour: groupOf(each).colour }));
    const surface = viewer.draw({
      scene, seconds, span, bands,
      rows: this.frames ? this.rowsBetween(Math.floor(first / step), Math.ceil(last / step)) : [],
      values: this.frames && !isPaused ? this.valuesAt(sample) : undefined,
      picture: this.isShowingVideo && this.pictureAt(frame),
      colour: segment ? groupOf(segment).colour : getComputedStyle(this.canvas).getPropertyValue("--soft"),
      inset: 44,
    });
    const pause = isPaused && duration(secondsAt(place, Math.ceil(frame)) - secondsAt(place, Math.floor(frame)));
    if (pause) plate(surface, `The recording pauses for ${pause}`, [surface.width / 2, surface.height / 2]);
    this.canvas.dataset.state = isComplete ? "shown" : "loading";
    return isComplete;
  }

  rowsBetween(first, last) {
    const { recording: { place, clock: { pauses = [] } }, step } = this;
    const pausesBefore = (sample) => firstWhere(pauses, (pause) => pause > sample * step);
    const rows = [];
    for (let sample = first; sample <= last; sample++) {
      const values = this.valuesAt(sample);
      if (values?.length) rows.push({ seconds: secondsAt(place, sample * step), values, followsPause: pausesBefore(sample) > pausesBefore(sample - 1) });
    }
    return rows;
  }
}
