// Draws a scene of curves: a lane for each sensor, with its name, unit and scale.

import { clamp, disc, hatch, plate, shortened, stroke } from "./canvas.js";

const AXIS_COLOURS = ["#d9534f", "#2e9e6b", "#3b7ddd"]; // x, y and z, as in most 3-D tools
const SHORTEST_LANE = 46; // pixels, enough for a name and a curve
const TIME_AXIS = 20; // pixels below the lanes

const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 }).replace("-", "−");

// How many of a scene's lanes fit into a height.
export const lanesThatFit = ({ lanes }, height) => clamp(Math.floor(height / SHORTEST_LANE), 1, lanes.length);

// A lane's range, widened to round numbers.
function roundRange({ low, high }) {
  const span = high - low || Math.abs(high) || 1;
  const power = 10 ** Math.floor(Math.log10(span / 4));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= span / 10);
  const [from, to] = [step * Math.floor(low / step), step * Math.ceil(high / step)];
  return from < to ? [from, to] : [from - step, to + step];
}

// `moment.span` is the seconds in view, and `moment.bands` are coloured intervals behind the curves.
export function drawCurves(surface, moment, firstLane = 0) {
  const { pen, width, height, ink } = surface;
  const { scene, rows, values, seconds, span: [from, to], bands = [], colour, isClip } = moment;
  const isSmall = width < 300;
  const [left, right, top, bottom] = isSmall ? [6, width - 6, 2, height - 4] : [52, width - 14, moment.inset ?? 6, height - TIME_AXIS];
  const across = (time) => left + ((right - left) * (time - from)) / (to - from || 1);
  const count = lanesThatFit(scene, bottom - top);
  const first = Math.min(firstLane, scene.lanes.length - count);
  const tall = (bottom - top) / count;
  const interval = (start, stop) => [Math.max(left, across(start)), top, Math.min(right, across(stop)) - Math.max(left, across(start)), bottom - top];

  for (const band of bands) Object.assign(pen, { fillStyle: band.colour, globalAlpha: 0.12 }).fillRect(...interval(band.from, band.to));
  pen.globalAlpha = 1;
  scene.lanes.slice(first, first + count).forEach((lane, place) => {
    const [low, high] = roundRange(lane);
    const [ceiling, floor] = [top + tall * place + (isSmall ? 15 : 22), top + tall * (place + 1) - 4];
    const down = (value) => clamp(floor - ((floor - ceiling) * (value - low)) / (high - low), ceiling - 6, floor + 3);
    const inkOf = (axis) => (lane.axes.length > 1 ? AXIS_COLOURS[axis] : isClip ? colour : ink("ink"));
    for (const [start, stop] of gapsOf(rows, lane, to)) {
      const [x, , wide] = interval(start, stop);
      if (wide > 0) hatch(surface, [x, ceiling, wide, floor - ceiling], ink("bone"));
    }
    Object.assign(pen, { font: `${isSmall ? 9.5 : 11}px ${ink("font")}`, fillStyle: ink("soft"), textAlign: "right" });
    const hasZero = low < 0 && high > 0;
    for (const level of [low, high, ...(hasZero && down(0) - ceiling > 13 && floor - down(0) > 13 ? [0] : [])]) {
      if (!isSmall || level === low) stroke(pen, [[left, down(level)], [right, down(level)]], ink("line"), 1);
      if (!isSmall) pen.fillText(figure(level), left - 6, down(level) + 4, left - 10);
    }
    pen.globalAlpha = 0.5;
    stroke(pen, [[across(seconds), ceiling], [across(seconds), floor]], isClip ? colour : ink("ink"), 1.2);
    pen.globalAlpha = 1;
    // A small lane gives its scale in words, as far as they fit beside its name.
    const room = right - left - Math.min(1.15 * pen.measureText(lane.name).width + 12, (right - left) / 2);
    const ranges = isSmall ? [`${figure(low)} to ${figure(high)} ${lane.unit}`.trim(), lane.unit] : [];
    const range = ranges.find((text) => pen.measureText(text).width < room) ?? "";
    const rangeWidth = pen.measureText(range).width;
    pen.fillText(range, right, ceiling - 5);
    Object.assign(pen, { font: `600 ${isSmall ? 9.5 : 12}px ${ink("font")}`, fillStyle: ink(isSmall ? "soft" : "ink"), textAlign: "start" });
    const title = shortened(pen, isSmall || !lane.unit ? lane.name : `${lane.name} (${lane.unit})`.trim(), isSmall ? right - left - rangeWidth - 2 : (right - left) / 2);
    pen.fillText(title, left, ceiling - (isSmall ? 5 : 7));
    const legend = left + pen.measureText(title).width + 16;
    pen.font = `11.5px ${ink("font")}`;
    lane.axes.forEach((name, axis) => {
      const [column, now] = [lane.first + axis, values?.[lane.first + axis] ?? NaN];
      const pointAt = (row) => (Number.isNaN(row.values[column]) ? null : [clamp(across(row.seconds), left, right), down(row.values[column])]);
      stroke(pen, rows.flatMap((row) => (row.followsPause ? [null, pointAt(row)] : [pointAt(row)])), inkOf(axis), isSmall ? 1.1 : 1.4);
      if (!Number.isNaN(now)) disc(pen, [across(seconds), down(now)], isSmall ? 2 : 3, inkOf(axis));
      const reading = isClip ? "" : Number.isNaN(now) ? "missing" : figure(now);
      if (!isSmall) Object.assign(pen, { fillStyle: inkOf(axis) }).fillText(`${name} ${reading}`, legend + (isClip ? 16 : 72) * axis, ceiling - 7);
    });
  });
  if (!isSmall) drawTimeScale(surface, (right - left) / (to - from || 1), right, scene, first, count);
  if (!isSmall && !rows.some((row) => row.values.some(Number.isFinite))) plate(surface, "No data", [width / 2, height / 2]);
}

// The intervals in which a lane has no value, or the clock was paused.
function gapsOf(rows, lane, end) {
  const gaps = [];
  rows.forEach((row, i) => {
    if (row.followsPause && i) gaps.push([rows[i - 1].seconds, row.seconds]);
    if (!lane.axes.some((_, axis) => Number.isNaN(row.values[lane.first + axis]))) return;
    const stop = rows[i + 1]?.seconds ?? Math.min(end, 2 * row.seconds - (rows[i - 1]?.seconds ?? 0));
    if (gaps.at(-1)?.[1] === row.seconds) gaps.at(-1)[1] = stop;
    else gaps.push([row.seconds, stop]);
  });
  return gaps;
}

// A bar of a round length of time, and which of the lanes are shown.
function drawTimeScale({ pen, height, ink }, pixelsPerSecond, right, { lanes, hidden }, first, count) {
  const seconds = [0.01, 0.1, 0.5, 1, 5, 10, 30, 60, 600, 3600, 86400].find((each) => each * pixelsPerSecond > 30) ?? 86400;
  const [left, y] = [right - seconds * pixelsPerSecond, height - 9];
  stroke(pen, [[left, y - 3], [left, y], [right, y], [right, y - 3]], ink("soft"), 1);
  Object.assign(pen, { font: `11px ${ink("font")}`, fillStyle: ink("soft"), textAlign: "right" });
  pen.fillText(seconds < 60 ? `${seconds} s` : `${seconds / 60} min`, left - 6, y + 2);
  pen.textAlign = "start";
  if (count < lanes.length || hidden) pen.fillText(`Signals ${first + 1} to ${first + count} of ${lanes.length}${hidden ? `, and ${hidden} more channels` : ""}`, 52, y + 2);
}
