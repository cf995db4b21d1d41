// Shows a scene on a canvas: one moment of it, a looping clip, or frames as they arrive.
//
// A moment is { scene, seconds, values, rows, picture, colour }. `values` is the current frame, and
// `rows` are the { seconds, values } around it. `picture` is { sheet, index } where there is video.

import { Camera, boxOf, boxOfBodies, cornersOf, largestBody, padded, pointOf, projection } from "./camera.js";
import { bytesOf, disc, drawPicture, inRegion, penOf, plate, sheetOf, spaced, within } from "./canvas.js";
import { drawCurves } from "./curves.js";
import { bodyColour, drawArena, drawBody, drawGround } from "./figure.js";

export * from "./canvas.js";

const MISSING_LEVEL = 65535; // as in clips.py
const LOOP_PAUSE_SECONDS = 0.5;
const LIVE_SECONDS = 6;
const SCREEN_COLOUR = "#0d0f12";
const keepStill = matchMedia("(prefers-reduced-motion: reduce)");

export class Viewer {
  camera = new Camera();
  shows = { video: true, points: true };
  firstLane = 0;
  changes = 0; // counts what the user did to the view

  // Viewers that share an `angle` turn together.
  constructor(canvas, angle = { turn: 0, tilt: 0 }) {
    Object.assign(this, { canvas, angle });
    let pressedAt;
    canvas.addEventListener("pointerdown", (event) => {
      pressedAt = event;
      if (this.canDrag) canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("click", (event) => {
      if (this.canDrag && Math.hypot(event.x - pressedAt?.x, event.y - pressedAt?.y) > 4) event.stopPropagation(); // a drag is no click
    });
    canvas.addEventListener("pointermove", (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) this.drag(event.movementX, event.movementY);
      this.point([event.offsetX, event.offsetY]);
    });
    canvas.addEventListener("pointerleave", () => this.point(null));
  }

  point(pointer) {
    this.pointer = pointer;
    this.changes++;
  }

  drag(right, down) {
    if (this.canTurn) Object.assign(this.angle, { turn: this.angle.turn + right / 80, tilt: within(this.angle.tilt + down / 160, -1.6, 1.4) });
    else this.camera.pan = this.camera.pan.map((value, axis) => value - [right, down][axis] / this.camera.scale);
    this.camera.cut();
  }

  draw(moment) {
    const surface = penOf(this.canvas);
    const { width, height } = surface;
    const { scene } = moment;
    const hasVideo = moment.isClip ? Boolean(moment.picture) : Boolean(scene.video) && this.shows.video;
    this.canTurn = scene.kind === "points" && !scene.flat;
    this.canDrag = this.canTurn || (scene.kind !== "curves" && !this.camera.follows && this.camera.zoom > 1);
    this.canvas.classList.toggle("turns", this.canDrag);
    let region = [0, 0, width, height];
    if (hasVideo && !scene.overlay && scene.kind !== "pictures") {
      const isWide = width > 1.4 * height;
      inRegion(surface, isWide ? [0, 0, 0.45 * width, height] : [0, 0, width, 0.58 * height], (part) => drawVideoAlone(part, moment, new Camera()));
      region = isWide ? [0.45 * width, 0, 0.55 * width, height] : [0, 0.58 * height, width, 0.42 * height];
    }
    inRegion(surface, region, (part) => {
      if (scene.kind === "curves") drawCurves(part, moment, this.firstLane);
      else if (scene.kind === "pictures") drawVideoAlone(part, moment, this.camera);
      else this.drawPoints(part, moment, hasVideo && scene.overlay);
    });
    return surface;
  }

  drawPoints(surface, moment, isOverVideo) {
    const { scene, values, picture, isClip } = moment;
    const { width, height, ink } = surface;
    const [size, isLarge] = [largestBody(scene), width > 300];
    const project = projection(scene, moment.turn ?? scene.turn, this.angle);
    const now = values ? scene.names.map((_, index) => project(pointOf(values, index))) : [];
    const extent = boxOf([...(moment.extent ?? cornersOf(scene.low, scene.high)).map(project), ...(this.camera.follows ? now : [])]);
    const whole = isOverVideo ? picture?.sheet.box ?? [0, 0, ...scene.video.size] : padded(extent, size * (isClip ? 0.1 : 0.14));
    const followed = boxOfBodies(moment, project, isOverVideo ? 0.75 : isClip ? 0.6 : 0.8);
    const held = boxOf(now) && padded(boxOf(now), isOverVideo ? 0 : 0.1 * size);
    const largestScale = isOverVideo ? Infinity : Math.min(width, height) / (0.85 * size);
    const place = this.camera.aim(surface, moment.seconds, whole, { followed, held, largestScale });
    const at = (point) => place(project(point));

    if (isOverVideo) drawVideo(surface, moment, place);
    else if (!isClip || scene.floor === null) drawGround(surface, scene, place, at, values);
    if (isOverVideo && !this.shows.points) return;
    const colourOf = (index) => (scene.bodies.length > 1 || isOverVideo || !moment.colour ? bodyColour(index) : moment.colour);
    const named = [
      ...drawArena(surface, scene, at, isLarge ? 6 : 4),
      ...scene.bodies.flatMap((body, index) => drawBody(surface, moment, body, at, place.scale, { colour: colourOf(index), isOverVideo })),
    ];
    const seen = now.filter(Boolean).length;
    if (values && !seen) plate(surface, "Not tracked", [width / 2, height / 2]);
    else if (values && seen < now.length && !isClip) plate(surface, `${now.length - seen} of ${now.length} points missing`, [width / 2, height - 20]);
    if (isLarge && scene.bodies.length > 1) drawLegend(surface, scene.bodies);
    if (!isClip && scene.flat) drawInset(surface, moment, whole, place.view, colourOf);
    const distance = ({ at: [x, y] }) => Math.hypot(x + surface.left - this.pointer[0], y + surface.top - this.pointer[1]);
    const nearest = this.pointer && named.filter((each) => distance(each) < 14).sort((a, b) => distance(a) - distance(b))[0];
    this.canvas.dataset.point = nearest?.name ?? "";
    if (!nearest) return;
    disc(surface.pen, nearest.at, 3.5, ink("ink"));
    plate(surface, spaced(nearest.name), [nearest.at[0], nearest.at[1] - 20], ink("ink"));
  }
}

function drawVideoAlone(surface, moment, camera) {
  drawVideo(surface, moment, camera.aim(surface, NaN, [0, 0, ...moment.scene.video.size]));
}

function drawVideo(surface, { picture }, place) {
  const { pen, width, height } = surface;
  Object.assign(pen, { fillStyle: SCREEN_COLOUR }).fillRect(0, 0, width, height);
  if (!picture || picture.sheet.absent.includes(picture.index)) return plate(surface, picture ? "No video here" : "Loading…", [width / 2, height / 2 - 26]);
  drawPicture(pen, picture, place(picture.sheet.box), place(picture.sheet.box.slice(2)));
}

function drawLegend(surface, bodies) {
  bodies.slice(0, 8).reverse().forEach(({ name }, row, shown) => {
    plate(surface, `● ${spaced(name) || "other"}`, [0, surface.height - 20 - 22 * row], bodyColour(shown.length - 1 - row));
  });
}

// A small map of the whole area, while the view holds little of it.
function drawInset(surface, { scene, values }, whole, view, colourOf) {
  const { pen, width, height, ink } = surface;
  const shares = [0, 1].map((axis) => (view[axis + 2] - view[axis]) / (whole[axis + 2] - whole[axis]));
  if (Math.min(...shares) > 0.8) return;
  const scale = Math.min(96, height / 4) / Math.max(whole[2] - whole[0], whole[3] - whole[1]);
  const [wide, tall] = [0, 1].map((axis) => scale * (whole[axis + 2] - whole[axis]));
  const at = (point) => point && [scale * (point[0] - whole[0]), scale * (point[1] - whole[1])];
  inRegion(surface, [width - wide - 12, height - tall - 12, wide, tall], (part) => {
    Object.assign(pen, { fillStyle: ink("panel"), strokeStyle: ink("bone"), lineWidth: 1, globalAlpha: 0.9 }).fillRect(0, 0, wide, tall);
    pen.strokeRect(0.5, 0.5, wide - 1, tall - 1);
    Object.assign(pen, { fillStyle: ink("bone"), globalAlpha: 0.3 }).fillRect(...at(view), scale * (view[2] - view[0]), scale * (view[3] - view[1]));
    pen.globalAlpha = 1;
    drawArena(part, scene, at, 2.5);
    scene.bodies.forEach(({ points }, body) => points.forEach((index) => values && pointOf(values, index) && disc(pen, at(pointOf(values, index)), 1.3, colourOf(body))));
  });
}

// Viewers that draw themselves whenever their canvas is in view.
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
    const share = within(this.warp(this.clock?.(now) ?? (isStill ? moment.apex : Math.min(1, elapsed / clip.seconds))), 0, 1);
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

// A clip's extent, its pose farthest from the first, and the joints that move most.
function measure(scene, rows, movement) {
  const tracks = scene.names.map((_, index) => rows.map(({ values }) => pointOf(values, index)));
  const travels = tracks.map((track) => {
    const first = track.find(Boolean);
    return track.map((point) => (point ? Math.hypot(...point.map((value, axis) => value - first[axis])) : -0.1 * largestBody(scene)));
  });
  const totals = rows.map((_, row) => travels.reduce((total, travel) => total + travel[row], 0));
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
