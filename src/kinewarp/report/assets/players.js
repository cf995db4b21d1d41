// Viewers that draw themselves while they are in view: a looping clip, and frames as they arrive.

import { largestBody, pointOf } from "./camera.js";
import { bytesOf, clamp, penOf, sheetOf } from "./canvas.js";
import { Viewer } from "./viewer.js";

const MISSING_LEVEL = 65535; // as in clips.py
const LOOP_PAUSE_SECONDS = 0.5; // between loops, which shows where a clip starts
const LIVE_SECONDS = 6; // of live frames in view: a few gestures
const keepStill = matchMedia("(prefers-reduced-motion: reduce)");

const playing = new Set();
const visibility = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) playing[isIntersecting ? "add" : "delete"](target.player);
});
let lastPlayed = 0;
requestAnimationFrame(function tick(now) {
  requestAnimationFrame(tick);
  if (playing.size > 8 && now - lastPlayed < 30) return; // a gallery plays at half the screen's rate
  lastPlayed = now;
  for (const player of playing) player.play(now);
});

// Loops a clip from pack_clip.
export class Player extends Viewer {
  // `clock` says how far through to be, from 0 to 1. `warp` takes that to how far through this
  // clip is, to keep it in step with another.
  constructor(canvas, { angle, clock = null, warp = (share) => share } = {}) {
    super(canvas, angle);
    Object.assign(this, { clock, warp });
    canvas.player = this;
    visibility.observe(canvas);
  }

  // `movement` gives each joint's share of the motion. The joints that move most take the colour.
  async show(scene, clip, colour, movement = null) {
    Object.assign(this, { clip, colour, moment: null });
    penOf(this.canvas);
    const sheet = clip.pictures && (await sheetOf(clip.pictures));
    if (this.clip !== clip) return;
    const levels = new Uint16Array(bytesOf(clip.levels).buffer);
    const all = Float32Array.from(levels, (level, i) => (level === MISSING_LEVEL ? NaN : clip.low[i % clip.low.length] + level * clip.step[i % clip.low.length]));
    const width = all.length / clip.count;
    const rows = Array.from({ length: clip.count }, (_, i) => ({ seconds: (clip.seconds * i) / (clip.count - 1), values: all.subarray(i * width, (i + 1) * width) }));
    if (scene.lanes) scene = { ...scene, lanes: scene.lanes.map((lane) => fitted(lane, rows)) };
    this.moment = { scene, rows, sheet, isClip: true, span: [0, clip.seconds], turn: clip.turn, apex: 0.5, ...(scene.kind === "points" && measure(scene, rows, movement)) };
    this.camera.cut();
    this.play((this.began = performance.now()));
  }

  play(now, isStill = keepStill.matches) {
    const { clip, moment } = this;
    if (!moment || !this.canvas.clientWidth) return;
    const elapsed = (Math.max(0, now - this.began) / 1000) % (clip.seconds + LOOP_PAUSE_SECONDS);
    const share = clamp(this.warp(this.clock?.(now) ?? (isStill ? moment.apex : Math.min(1, elapsed / clip.seconds))), 0, 1);
    const position = moment.sheet ? Math.round(share * (clip.count - 1)) : share * (clip.count - 1); // points stay on their picture
    const [before, after] = [Math.floor, Math.ceil].map((whole) => moment.rows[whole(position)].values);
    const values = before.map((value, i) => value + ((after[i] - value) * (position % 1) || 0));
    const picture = moment.sheet && { sheet: moment.sheet, index: Math.round(share * (moment.sheet.count - 1)) };
    const { pen, width, height } = this.draw({ ...moment, seconds: (clip.seconds * position) / (clip.count - 1), values, picture, colour: this.colour });
    const [first, last] = clip.part;
    if (last - first > 0.99) return;
    // A bar shows which part of a long segment is playing.
    Object.assign(pen, { fillStyle: this.colour, globalAlpha: 0.2 }).fillRect(0, height - 3, width, 3);
    Object.assign(pen, { globalAlpha: 1 }).fillRect(width * first, height - 3, Math.max(3, width * (last - first) * share), 3);
  }
}

// A lane with a clip's own range, but so wide that a sensor at rest looks at rest.
function fitted(lane, rows) {
  const seen = rows.flatMap(({ values }) => [...values.subarray(lane.first, lane.first + lane.axes.length)]).filter(Number.isFinite);
  const [low, high] = [Math.min(...seen), Math.max(...seen)];
  const margin = Math.max(0, (lane.high - lane.low) / 4 - (high - low)) / 2;
  return seen.length ? { ...lane, low: low - margin, high: high + margin } : lane;
}

// A clip's extent, the pose to show while it is still, and the joints that move most.
function measure(scene, rows, movement) {
  const tracks = scene.names.map((_, index) => rows.map(({ values }) => pointOf(values, index)));
  const travels = tracks.map((track) => {
    const first = track.find(Boolean);
    return track.map((point) => (point ? Math.hypot(...point.map((value, axis) => value - first[axis])) : -0.1 * largestBody(scene)));
  });
  const isAnimal = scene.bodies[0].kind === "animal"; // its farthest pose is often a tracker's slip
  const totals = rows.map((_, row) => (isAnimal
    ? tracks.filter((track) => track[row]).length - Math.abs(row / rows.length - 0.5)
    : travels.reduce((total, travel) => total + travel[row], 0)));
  const reaches = scene.names.map((name, index) => (movement ? movement[name] ?? 0 : Math.max(...travels[index])));
  const most = Math.max(...reaches);
  // The extreme points along the axes and the floor's diagonals bound the clip from any side.
  const seen = tracks.flat().filter(Boolean);
  const directions = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 0, -1]].flatMap((way) => [way, way.map((value) => -value)]);
  const along = (way, point) => way[0] * point[0] + way[1] * point[1] + way[2] * point[2];
  return {
    extent: seen.length ? directions.map((way) => seen.reduce((best, point) => (along(way, point) > along(way, best) ? point : best))) : undefined,
    apex: totals.indexOf(Math.max(...totals)) / (rows.length - 1),
    busy: most > 0 && scene.bodies.length === 1 && scene.bodies[0].kind === "person" ? reaches.map((reach) => reach > 0.6 * most) : null,
  };
}

// Shows frames as they arrive. Its bounds and scales grow to hold what it has seen.
export class LiveViewer extends Viewer {
  rows = [];

  constructor(canvas) {
    super(canvas);
    canvas.player = this;
    visibility.observe(canvas);
  }

  setScene(scene) {
    Object.assign(this, { scene: structuredClone(scene), rows: [] });
  }

  // `row` is a frame from Scene.frames, in which null or NaN is missing.
  push(row, seconds) {
    const { scene } = this;
    const values = Float32Array.from(row, (value) => value ?? NaN);
    this.rows = [...this.rows.filter((each) => each.seconds > seconds - LIVE_SECONDS && each.seconds <= seconds), { seconds, values }];
    for (const lane of scene.lanes ?? []) {
      const seen = values.subarray(lane.first, lane.first + lane.axes.length).filter(Number.isFinite);
      Object.assign(lane, { low: Math.min(lane.low, ...seen), high: Math.max(lane.high, ...seen) });
    }
    if (scene.kind !== "points") return;
    values.forEach((value, i) => {
      if (value < scene.low[i % 3]) scene.low[i % 3] = value;
      if (value > scene.high[i % 3]) scene.high[i % 3] = value;
    });
    for (const body of scene.bodies) if (body.points.length === 1) body.size = Math.hypot(...scene.low.map((low, axis) => scene.high[axis] - low)) || 1;
  }

  play() {
    const last = this.rows.at(-1);
    if (!last || this.scene.kind === "pictures") return;
    this.draw({ scene: this.scene, rows: this.rows, ...last, span: [last.seconds - LIVE_SECONDS, last.seconds], colour: this.colour });
  }
}
