// The camera: what part of a scene is in view. A box is [left, top, right, bottom].

import { clamp } from "./canvas.js";

const EASING_SECONDS = 0.25; // for the view to catch up: smooth, without lagging
const LOOK_BACK_SECONDS = 0.3; // of movement that stays in view
const LOOK_AHEAD_SECONDS = 0.7; // of coming movement in view, so that the camera moves first
const PERSON_TURN = 0.6; // radians from the front, so that a forward movement shows
const TILT = 0.15; // radians from above, so that the floor shows

export const pointOf = (values, index) => (Number.isNaN(values[3 * index]) ? null : [values[3 * index], values[3 * index + 1], values[3 * index + 2]]);
export const middleOf = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
export const padded = (box, margin) => box.map((edge, i) => edge + (i < 2 ? -margin : margin));
export const cornersOf = (low, high) => [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => low.map((value, axis) => ((bits >> axis) & 1 ? high[axis] : value)));
export const largestBody = (scene) => Math.max(...scene.bodies.map(({ size }) => size));

// The box around points, some of which may be null; null if all are.
export function boxOf(points) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const point of points) {
    if (!point) continue;
    [box[0], box[1]] = [Math.min(box[0], point[0]), Math.min(box[1], point[1])];
    [box[2], box[3]] = [Math.max(box[2], point[0]), Math.max(box[3], point[1])];
  }
  return box[0] <= box[2] ? box : null;
}

// The orthographic projection of a scene's points, after the user's turning.
export function projection(scene, heading, { turn, tilt }) {
  if (scene.kind !== "points" || scene.flat) return (point) => point;
  if (scene.floor !== null) [turn, tilt] = [turn + heading + PERSON_TURN, tilt + TILT];
  const [cos, sin, upright, slant] = [Math.cos(turn), Math.sin(turn), Math.cos(tilt), Math.sin(tilt)];
  return (point) => point && [point[0] * cos + point[2] * sin, point[1] * upright - (point[2] * cos - point[0] * sin) * slant];
}

// The box that holds each body around a moment, with `room` body sizes from its middle to the edge.
export function boxOfBodies({ scene, rows, seconds }, project, room) {
  const near = rows.filter((row) => row.seconds > seconds - LOOK_BACK_SECONDS && row.seconds < seconds + LOOK_AHEAD_SECONDS);
  const some = near.filter((_, i) => i % Math.ceil(near.length / 12) === 0);
  return boxOf(scene.bodies.flatMap(({ points, size, kind }) => {
    const middles = some.map(({ values }) => boxOf(points.map((index) => project(pointOf(values, index))))).filter(Boolean).map(middleOf);
    if (!middles.length) return [];
    const [x, y] = [0, 1].map((axis) => Float64Array.from(middles, (middle) => middle[axis]).sort()[middles.length >> 1]);
    const reach = size * (kind === "person" ? 0.62 : room);
    return [[x - reach, y - reach], [x + reach, y + reach]];
  }));
}

export class Camera {
  follows = true;
  zoom = 1;
  pan = [0, 0];

  // Returns the map from a projected point to the surface. The view holds `whole`, or moves within
  // it after `followed` and never loses `held`. It eases while time runs on, and cuts when time jumps.
  aim({ width, height }, seconds, whole, { followed = null, held = null, largestScale = Infinity } = {}) {
    const scaleOf = (box) => Math.min(width / (box[2] - box[0] || 1), height / (box[3] - box[1] || 1));
    const elapsed = seconds - this.seconds;
    const isContinuous = elapsed >= 0 && elapsed < 0.5;
    this.followed = this.follows ? followed ?? (isContinuous ? this.followed : null) : null;
    const scale = this.zoom * Math.min(largestScale, Math.max(scaleOf(whole), this.followed ? scaleOf(this.followed) : 0));
    const wanted = this.followed ? middleOf(this.followed) : middleOf(whole).map((value, axis) => value + this.pan[axis]);
    const centre = [width, height].map((side, axis) => {
      const [low, high] = [whole[axis] + side / scale / 2, whole[axis + 2] - side / scale / 2];
      return low < high ? clamp(wanted[axis], low, high) : (low + high) / 2;
    });
    if (!this.follows) this.pan = centre.map((value, axis) => value - middleOf(whole)[axis]);
    const settings = String([width, height, this.zoom, Boolean(this.followed)]);
    const share = isContinuous && this.follows && settings === this.settings ? 1 - Math.exp(-elapsed / EASING_SECONDS) : 1;
    const eased = (from, to) => (share < 1 ? from + share * (to - from) : to);
    Object.assign(this, { seconds, settings, scale: eased(this.scale, scale), centre: centre.map((value, axis) => eased(this.centre?.[axis], value)) });
    if (held && this.follows) {
      [width, height].forEach((side, axis) => {
        const [low, high] = [held[axis + 2] - side / this.scale / 2, held[axis] + side / this.scale / 2];
        if (low < high) this.centre[axis] = clamp(this.centre[axis], low, high);
      });
    }
    const place = (point) => point && [width / 2 + this.scale * (point[0] - this.centre[0]), height / 2 + this.scale * (point[1] - this.centre[1])];
    const view = [-width, -height, width, height].map((side, i) => this.centre[i % 2] + side / this.scale / 2);
    return Object.assign(place, { scale: this.scale, view });
  }

  // Makes the next view a cut.
  cut() {
    this.seconds = NaN;
  }
}
