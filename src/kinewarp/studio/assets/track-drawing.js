// Draws the timeline: its ruler, the activity signal and the segments.

import { clockText, duration, firstWhere } from "./dom.js";
import { frameAt, groupOf, secondsAt } from "./project.js";
import { selection } from "./selection.js";
import { hatch, plate, shortened, stroke } from "./viewer.js";

export const RULER = 26; // pixels high
const HEADER = 22; // pixels: the height of a segment's coloured top
const TICK_SECONDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

// The signal at full detail, then at half of it, and so on: any zoom costs the same to draw.
export function pyramid(bytes) {
  const levels = [bytes];
  for (let fine = bytes; fine.length > 512; fine = levels.at(-1)) {
    const coarse = new Uint8Array(fine.length >> 1);
    for (let i = 0; i < coarse.length; i++) coarse[i] = (fine[2 * i] + fine[2 * i + 1] + 1) >> 1;
    levels.push(coarse);
  }
  return levels;
}

export function drawActivity({ pen, width, ink }, recording, { start, span }, top, bottom) {
  if (!recording.activity) return;
  const level = recording.activity.find((each) => (each.length * span) / recording.frames <= width) ?? recording.activity.at(-1);
  const pace = recording.frames / level.length;
  const points = [];
  for (let i = Math.max(0, Math.floor(start / pace) - 1); i < Math.min(level.length, (start + span) / pace + 1); i++) {
    points.push([(((i + 0.5) * pace - start) / span) * width, bottom - ((bottom - top) * level[i]) / 255]);
  }
  pen.globalAlpha = 0.6;
  stroke(pen, points, ink("ink"), 1);
  pen.lineTo(points.at(-1)[0], bottom);
  pen.lineTo(points[0][0], bottom);
  Object.assign(pen, { fillStyle: ink("ink"), globalAlpha: 0.07 }).fill();
  pen.globalAlpha = 1;
}

// Stripes where nothing was recorded, a grey edge where some points are missing, and a break at
// each pause in the clock.
export function drawGaps(surface, { missing, frames, clock, place }, { start, span }, top, bottom) {
  if (!missing) return;
  const { pen, width, ink } = surface;
  const across = (frame) => ((frame - start) / span) * width;
  const level = missing.find((each) => (each.length * span) / frames <= width) ?? missing.at(-1);
  const pace = frames / level.length;
  const [last, isTall] = [Math.min(level.length, Math.ceil((start + span) / pace)), bottom - top > 60];
  for (let from = Math.floor(start / pace), to; from < last; from = to) {
    for (to = from + 1; to < last && level[to] === level[from];) to++;
    const [left, right] = [from, to].map((sample) => Math.round(Math.max(0, Math.min(width, across(sample * pace)))));
    if (level[from]) Object.assign(pen, { fillStyle: ink("soft"), globalAlpha: 0.1 + (0.8 * level[from]) / 255 }).fillRect(left, bottom, right - left, 3);
    pen.globalAlpha = 1;
    if (level[from] < 255) continue;
    Object.assign(pen, { fillStyle: ink("panel"), globalAlpha: 0.7 }).fillRect(left, top, right - left, bottom - top);
    hatch(surface, [left, top, right - left, bottom - top], ink("soft"));
    if (isTall && right - left > 70) plate(surface, "No data", [(left + right) / 2, (top + bottom) / 2]);
  }
  pen.globalAlpha = 1;
  let [free, freeForText] = [-Infinity, -Infinity];
  for (let i = firstWhere(clock.pauses, (frame) => frame >= start); clock.pauses[i] <= start + span; i++) {
    const [frame, x] = [clock.pauses[i], across(clock.pauses[i])];
    if (x < free) continue;
    free = x + 12;
    Object.assign(pen, { fillStyle: ink("panel") }).fillRect(x - 4, top, 8, bottom - top);
    hatch(surface, [x - 4, top, 8, bottom - top], ink("ink"));
    if (!isTall || x < freeForText) continue;
    freeForText = x + 120;
    plate(surface, `${duration(secondsAt(place, frame) - secondsAt(place, frame - 1))} pause`, [x, (top + bottom) / 2]);
  }
}

// A column for each pixel: the model's margin between its two best labels, or full where confirmed.
export function drawCertainty({ pen, width, height, ink }, recording, view) {
  const levels = recording.certainty ?? [];
  const level = levels.find((each) => (each.length * view.span) / recording.frames <= width) ?? levels.at(-1);
  for (let x = 0; level && x < width; x++) {
    const sure = level[Math.floor(((view.start + ((x + 0.5) * view.span) / width) * level.length) / recording.frames)] / 255;
    Object.assign(pen, { fillStyle: `hsl(${25 + 125 * sure} 70% 45%)`, globalAlpha: 0.75 - 0.3 * sure });
    pen.fillRect(x, height, 1, -height * (0.2 + 0.8 * sure));
  }
  Object.assign(pen, { fillStyle: ink("good"), globalAlpha: 1 });
  eachVisible(recording, view, width, (segment, left, wide) => segment.confirmed && pen.fillRect(left, 0, wide, height));
}

export function drawRuler({ pen, width, ink }, { place, rate }, { start, span }) {
  const [first, last] = [secondsAt(place, start), secondsAt(place, start + span)];
  const step = TICK_SECONDS.find((seconds) => (span / rate / seconds) * 84 <= width) ?? span / rate;
  Object.assign(pen, { font: `11px ${ink("font")}`, fillStyle: ink("soft") });
  let free = -1;
  for (let tick = Math.ceil(first / step); tick * step <= last; tick++) {
    const frame = frameAt(place, tick * step);
    const x = Math.round(((frame - start) / span) * width) + 0.5;
    const resumes = secondsAt(place, Math.ceil(frame - 1e-9));
    const isInPause = resumes - tick * step > 2 / rate;
    if (isInPause) tick = Math.max(tick, Math.ceil(resumes / step) - 1);
    if (isInPause || x < free) continue;
    free = x + 60;
    stroke(pen, [[x, RULER - 17], [x, RULER - 3]], ink("bone"), 1);
    if (x < width - 44) pen.fillText(clockText(tick * step, step < 0.1 ? 2 : step < 1 ? 1 : 0), x + 5, RULER - 7);
  }
}

// Calls `draw` for the segments in view, leaving out those that would fall on a painted pixel.
export function eachVisible({ segments }, { start, span }, width, draw, edgesOf = (segment) => segment) {
  let painted = -Infinity;
  for (let i = Math.max(0, firstWhere(segments, ({ stop }) => stop > start) - 1); i < segments.length; i++) {
    const edges = edgesOf(segments[i]);
    const [left, right] = [((edges.start - start) / span) * width, ((edges.stop - start) / span) * width];
    if (left > width) break;
    if (right < painted + 0.5 && right - left < 2 && !selection.ids.has(segments[i].id)) continue;
    painted = Math.max(right, left + 1);
    draw(segments[i], Math.max(-20, left), Math.min(width + 20, painted) - Math.max(-20, left));
  }
}

export function drawSegment({ pen, height, ink }, segment, left, width, group = groupOf(segment)) {
  const [top, tall] = [RULER + 2, height - RULER - 4];
  const shape = (size, corners) => {
    pen.beginPath();
    if (width > 8) pen.roundRect(left + 0.5, top, width - 1, size, corners);
    else pen.rect(left, top, width, size);
  };
  const isSelected = selection.ids.has(segment.id);
  Object.assign(pen, { fillStyle: group.colour, globalAlpha: isSelected ? 0.32 : 0.17 });
  shape(tall, 5);
  pen.fill();
  pen.globalAlpha = segment.confirmed ? 1 : width > 30 ? 0.28 : 0.55;
  shape(HEADER, [5, 5, 0, 0]);
  pen.fill();
  pen.globalAlpha = 1;
  if (width > 30) {
    const inset = Math.max(left, 0) + 7;
    Object.assign(pen, { font: `500 12px ${ink("font")}`, fillStyle: segment.confirmed ? "#fff" : ink("ink") });
    if (segment.confirmed) stroke(pen, [[inset, top + 11], [inset + 3, top + 14], [inset + 8, top + 8]], "#fff", 1.8);
    const x = inset + (segment.confirmed ? 13 : 0);
    pen.fillText(shortened(pen, group.name, left + width - x - 4), x, top + 15.5);
  }
  if (!isSelected) return;
  Object.assign(pen, { strokeStyle: group.colour, lineWidth: width > 8 ? 2 : 1 });
  shape(tall, 5);
  pen.stroke();
  if (width < 24 || selection.ids.size > 1) return;
  const middle = top + (HEADER + tall) / 2;
  for (const x of [left + 1, left + width - 1]) stroke(pen, [[x, middle - 11], [x, middle + 11]], group.colour, 6);
}
