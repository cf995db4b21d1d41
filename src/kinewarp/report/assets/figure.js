// Draws a scene of points: people, hands and faces as stick figures, animals as shapes, and the ground.

import { boxOf, largestBody, pointOf } from "./camera.js";
import { clamp, disc, stroke } from "./canvas.js";

const BODY_COLOURS = ["#0a9fd8", "#f0861c", "#b45ce0", "#3cb454", "#ec4d78", "#c2a800"];
const PATH_SECONDS = 3; // of a body's path, enough to show where it is heading
const TRAIL_SECONDS = 0.5; // of a joint's trail; a longer one would hide the figure
const GUESS_SECONDS = 1; // within which a sighting stands in for a missing point
const MOST_RINGS = 12; // more would hide the dashed figure that they belong to

export const bodyColour = (index) => BODY_COLOURS[index] ?? `hsl(${(index * 137.5) % 360} 70% 50%)`;

// A grid that stays put, so that travel shows while the camera follows.
export function drawGround({ pen, ink }, scene, place, at, values) {
  const step = largestBody(scene) / 2;
  const lines = (from, to) => Array.from({ length: clamp(Math.floor(to / step) - Math.ceil(from / step) + 1, 0, 200) }, (_, i) => step * (Math.ceil(from / step) + i));
  if (scene.floor !== null) {
    const feet = values && boxOf(scene.bodies[0].points.map((index) => pointOf(values, index)).map((point) => point && [point[0], point[2]]));
    if (!feet) return;
    const [x, z, radius] = [(feet[0] + feet[2]) / 2, (feet[1] + feet[3]) / 2, 1.1 * step];
    const chord = (offset) => Math.sqrt(Math.max(0, radius ** 2 - offset ** 2));
    const onFloor = (...ends) => stroke(pen, ends.map(([across, away]) => at([across, scene.floor, away])), ink("line"), 1);
    for (const line of lines(3 * (x - radius), 3 * (x + radius))) onFloor([line / 3, z - chord(line / 3 - x)], [line / 3, z + chord(line / 3 - x)]);
    for (const line of lines(3 * (z - radius), 3 * (z + radius))) onFloor([x - chord(line / 3 - z), line / 3], [x + chord(line / 3 - z), line / 3]);
    onFloor(...Array.from({ length: 49 }, (_, i) => [x + radius * Math.cos((i * Math.PI) / 24), z + radius * Math.sin((i * Math.PI) / 24)]));
  } else if (step * place.scale > 14 && scene.bodies.some(({ kind }) => kind === "animal")) {
    for (const x of lines(place.view[0], place.view[2])) for (const y of lines(place.view[1], place.view[3])) disc(pen, place([x, y]), 1, ink("bone"));
  }
}

// The points that never move, as crosses. Returns them with their names.
export function drawArena({ pen, ink }, scene, at, size) {
  return scene.arena.map(([name, point]) => {
    const [x, y] = at(point);
    stroke(pen, [[x - size, y], [x + size, y], null, [x, y - size], [x, y + size]], ink("soft"), size / 3);
    return { name, at: [x, y] };
  });
}

// Draws one body with its recent path. Returns its points with their names.
export function drawBody(surface, moment, body, at, scale, { colour, isOverVideo }) {
  const { pen, ink } = surface;
  const { scene, values, rows, seconds, busy } = moment;
  const points = body.points.map((index) => values && at(pointOf(values, index)));
  const length = (body.length || body.size) * scale;
  // Points too scattered to be an animal, as when a tracker slips, are only dots.
  const box = body.kind === "animal" && boxOf(points);
  const isScattered = box && Math.hypot(box[2] - box[0], box[3] - box[1]) > 1.6 * body.size * scale;
  const guesses = isScattered ? [] : guessMissing(body, moment).map(at);
  const weight = isOverVideo ? clamp((body.size * scale) / 90, 1.2, 2.5) : clamp((body.size * scale) / 60, 1.8, 6.5);
  const past = (span) => rows.filter((row) => row.seconds <= seconds && row.seconds >= seconds - span);
  const track = (joint, span) => past(span).map((row) => at(pointOf(row.values, body.points[joint])));

  if (isScattered) {
    for (const point of points) if (point) disc(pen, point, 3, colour);
  } else if (body.kind === "animal") {
    // A broad, pale ribbon, so that it is not taken for a tail.
    drawPath(pen, smoothed(track(body.trunk[body.trunk.length >> 1], PATH_SECONDS).filter(Boolean)), colour, clamp(1.6 * weight, 3, 6), isOverVideo ? 0.45 : 0.28);
    drawAnimal(surface, body, points, guesses, length, colour, isOverVideo);
  } else if (points.length === 1) {
    drawPath(pen, track(0, moment.isClip && scene.bodies.length === 1 ? Infinity : PATH_SECONDS), colour, 3, 0.9);
    if (points[0]) disc(pen, points[0], 5.5, colour);
  } else {
    const span = moment.isClip && scene.bodies.length === 1 ? PATH_SECONDS / 2 : TRAIL_SECONDS;
    for (const joint of fastest(body, past(span))) drawPath(pen, track(joint, span), colour, 1.5, 0.55);
    const guessed = body.bones.filter((bone) => bone.some((joint) => guesses[joint]));
    dashed(pen, () => guessed.forEach((bone) => stroke(pen, bone.map((joint) => points[joint] ?? guesses[joint]), colour, 1.2)));
    const isGrey = (joints) => busy && !isOverVideo && !joints.some((joint) => busy[body.points[joint]]);
    drawStickFigure(pen, body, points, weight, body.size * scale, (...joints) => (isGrey(joints) ? ink("bone") : colour), isOverVideo);
  }
  dashed(pen, () => {
    Object.assign(pen, { strokeStyle: colour, lineWidth: 1.2 });
    const rings = guesses.filter(Boolean);
    for (const [x, y] of rings.length > MOST_RINGS ? [] : rings) pen.stroke(new Path2D(`M${x - 4} ${y}a4 4 0 1 0 8 0a4 4 0 1 0-8 0`));
  });
  return body.points.flatMap((index, joint) => (points[joint] || guesses[joint]
    ? { name: scene.names[index] + (points[joint] ? "" : " (missing)"), at: points[joint] ?? guesses[joint], isScattered }
    : []));
}

// Where each missing point probably is: where it was last or next seen, moved with the rest of its body.
function guessMissing(body, { values, rows, seconds }) {
  const isMissing = (index) => !pointOf(values, index);
  if (!values || body.mesh.length || !body.points.some(isMissing)) return [];
  const distance = (row) => Math.abs(row.seconds - seconds);
  const near = rows.filter((row) => distance(row) < GUESS_SECONDS).sort((a, b) => distance(a) - distance(b));
  return body.points.map((index) => {
    const then = isMissing(index) && near.find((row) => pointOf(row.values, index))?.values;
    if (!then) return null;
    const shared = body.points.filter((other) => !isMissing(other) && pointOf(then, other));
    const shift = (axis) => shared.reduce((total, other) => total + values[3 * other + axis] - then[3 * other + axis], 0) / (shared.length || 1);
    return pointOf(then, index).map((value, axis) => value + shift(axis));
  });
}

// What is only guessed is drawn faintly, in dashes.
function dashed(pen, draw) {
  pen.setLineDash([2, 4]);
  pen.globalAlpha = 0.7;
  draw();
  pen.setLineDash([]);
  pen.globalAlpha = 1;
}

// The one or two joints that moved most, if that was by a fifth of the body's size.
function fastest(body, rows) {
  const some = rows.filter((_, i) => i % Math.ceil(rows.length / 10) === 0);
  const travel = (index) => {
    const seen = some.map(({ values }) => pointOf(values, index)).filter(Boolean);
    return Math.max(0, ...seen.map((point) => Math.hypot(...point.map((value, axis) => value - seen[0][axis]))));
  };
  const joints = [...new Set(body.bones.flat())].map((joint) => [joint, travel(body.points[joint])]).sort((a, b) => b[1] - a[1]);
  return joints.slice(0, body.kind === "person" ? 2 : 1).filter(([, distance]) => distance > body.size / 5).map(([joint]) => joint);
}

// A moving average that keeps both ends in place.
function smoothed(points) {
  return points.map((_, i) => {
    const reach = Math.min(4, i, points.length - 1 - i);
    const near = points.slice(i - reach, i + reach + 1);
    return [0, 1].map((axis) => near.reduce((total, point) => total + point[axis], 0) / near.length);
  });
}

// A line that fades toward its older end.
function drawPath(pen, points, colour, width, opacity) {
  const length = Math.ceil(points.length / 8);
  pen.lineCap = "butt";
  for (let first = 0; first < points.length - 1; first += length) {
    pen.globalAlpha = opacity * (0.2 + (0.8 * (first + length)) / points.length);
    stroke(pen, points.slice(first, first + length + 1), colour, width);
  }
  Object.assign(pen, { globalAlpha: 1, lineCap: "round" });
}

function drawStickFigure(pen, body, points, weight, size, inkOf, isOverVideo) {
  const mesh = new Set(body.mesh);
  for (const joint of mesh) if (points[joint]) disc(pen, points[joint], clamp(size / 260, 0.6, 1.6), inkOf(joint));
  // Short bones, such as the fingers of a whole body, are thinner, so that they stay apart.
  const widths = points.map(() => 0);
  for (const bone of body.bones) {
    const [from, to] = bone.map((joint) => points[joint]);
    if (!from || !to) continue;
    const width = points.length > 30 && body.kind === "person" ? clamp(Math.hypot(from[0] - to[0], from[1] - to[1]) / 5, 1.2, weight) : weight;
    for (const joint of bone) widths[joint] = Math.max(widths[joint], width);
    stroke(pen, [from, to], inkOf(...bone), width);
  }
  points.forEach((point, joint) => point && !mesh.has(joint) && disc(pen, point, (isOverVideo ? 1.4 : 0.8) * (widths[joint] || weight), inkOf(joint)));
  if (points[body.head] && !isOverVideo && !mesh.size) disc(pen, points[body.head], Math.max(4, size * 0.05), inkOf(body.head));
}

// An outline around the trunk, an arrowhead for the head, and a tail that tapers.
function drawAnimal({ pen, ink }, body, points, guesses, length, colour, isOverVideo) {
  const likely = points.map((point, joint) => point ?? guesses[joint]);
  if (!isOverVideo) {
    const isWhole = !body.trunk.some((joint) => guesses[joint]);
    const outline = trunkOutline(body, likely, length);
    if (isWhole) stroke(pen, outline, colour, 1.3);
    else dashed(pen, () => stroke(pen, outline, colour, 1.3));
    Object.assign(pen, { fillStyle: colour, globalAlpha: isWhole ? 0.22 : 0.13 }).fill();
    pen.globalAlpha = 0.6;
    for (const ear of body.ears) if (points[ear]) disc(pen, points[ear], 0.06 * length, colour);
  }
  pen.globalAlpha = isOverVideo ? 0.9 : 0.45;
  for (const bone of body.bones) {
    const isInTail = bone.some((joint) => body.tail.indexOf(joint) > 0);
    const isInOutline = !isOverVideo && body.trunk.length > 3 && bone.every((joint) => body.trunk.includes(joint));
    if (!isInTail && !isInOutline) stroke(pen, bone.map((joint) => points[joint]), colour, 1.4);
  }
  pen.globalAlpha = 1;
  const tail = body.tail.filter((joint) => likely[joint]);
  tail.slice(1).forEach((joint, i) => {
    const [rank, ends] = [body.tail.indexOf(joint), [likely[tail[i]], likely[joint]]];
    const width = isOverVideo ? 1.4 : Math.max(1.2, 0.04 * length * (1 - (rank - 1) / (body.tail.length - 0.5)));
    if (points[joint] && points[body.tail[rank - 1]]) stroke(pen, ends, colour, width);
    else dashed(pen, () => stroke(pen, ends, colour, 1.4));
  });
  for (const point of points) if (point) disc(pen, point, clamp(length / 45, 1.8, 3.5), colour);
  const tip = body.face.find((joint) => likely[joint]);
  const [head, behind] = [likely[tip], likely[body.trunk.find((joint) => likely[joint] && joint !== tip && !body.ears.includes(joint))]];
  if (!head || !behind) return;
  const size = clamp(length * (isOverVideo ? 0.07 : 0.13), 4, 22);
  const angle = Math.atan2(head[1] - behind[1], head[0] - behind[0]);
  const arrow = [[0, 0.55], [2.55, 1], [Math.PI, 0.55], [-2.55, 1], [0, 0.55]].map(([turn, reach]) => around(head, size * reach, angle + turn));
  stroke(pen, arrow, points[tip] ? ink("panel") : colour, points[tip] ? 2 : 1);
  if (points[tip]) Object.assign(pen, { fillStyle: colour }).fill();
}

const around = ([x, y], radius, angle) => [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];

// A closed line around a circle at each point of the trunk. The circles are smaller at its ends.
function trunkOutline({ trunk, head, tail, ears }, points, length) {
  const girth = length * (trunk.length > 5 ? 0.08 : 0.16);
  const circles = trunk.filter((joint) => points[joint]).map((joint) => [points[joint], girth * (joint === head ? 0.35 : joint === tail[0] ? 0.6 : 1)]);
  const [front, back] = [points[trunk[0]], points[trunk.at(-1)]];
  const hasNoMiddle = trunk.length - ears.length === 2;
  if (hasNoMiddle && front && back) circles.push([[0, 1].map((axis) => (front[axis] + 2 * back[axis]) / 3), 1.1 * girth]);
  const hull = convexHull(circles.flatMap(([centre, radius]) => Array.from({ length: 20 }, (_, i) => around(centre, radius, (i * Math.PI) / 10))));
  return [...hull, hull[0]];
}

// Andrew's monotone chain.
function convexHull(points) {
  const half = (ordered) => ordered.reduce((chain, [x, y]) => {
    for (let [a, b] = chain.slice(-2); b && (b[0] - a[0]) * (y - a[1]) <= (b[1] - a[1]) * (x - a[0]); [a, b] = chain.slice(-2)) chain.pop();
    chain.push([x, y]);
    return chain;
  }, []).slice(0, -1);
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...half(sorted), ...half(sorted.toReversed())];
}
