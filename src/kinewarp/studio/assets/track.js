// The zoomable timeline and its overview: what is in view, and what the pointer does there.

import { clamp, firstWhere, make } from "./dom.js";
import { FEWEST_FRAMES, groupOf, project } from "./project.js";
import { pick, select, selection } from "./selection.js";
import { RULER, drawActivity, drawCertainty, drawGaps, drawRuler, drawSegment, eachVisible } from "./track-drawing.js";
import { disc, penOf, stroke } from "./viewer.js";

const GRIP = 6; // pixels within which the pointer takes an edge
const SHORTEST_SPAN = 20; // frames in view at the closest zoom

export class Track {
  canvas = make("canvas.track", { role: "img", "aria-label": "Timeline" });
  certainty = make("canvas.certainty", { role: "img", "aria-label": "How sure the model is", title: "How sure the model is: tall and green where it is sure, low and orange where it is not" });
  overview = make("canvas.overview", { role: "img", "aria-label": "The whole recording" });
  view = { start: 0, span: 1 };
  moving = null; // a segment's edges while they are dragged

  // `player` has `seek(frame)`, `audition(segment)` and `resize(segment, start, stop)`.
  constructor(player) {
    this.player = player;
    this.canvas.onpointerdown = (event) => event.button === 0 && this.press(event);
    this.canvas.onpointermove = (event) => (this.drag ? this.drag(event) : this.hover(event));
    this.overview.onpointerdown = (event) => this.pressOverview(event);
    this.overview.onpointermove = (event) => this.drag?.(event);
    for (const canvas of [this.canvas, this.overview]) {
      canvas.onpointerup = () => this.release?.();
      canvas.onlostpointercapture = () => this.endDrag();
      canvas.onpointercancel = () => this.cancelDrag();
      canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    }
  }

  endDrag() {
    Object.assign(this, { drag: null, release: null });
    project.isHeld = false;
  }

  cancelDrag() {
    if (!this.moving) select([]);
    this.moving = null;
    this.endDrag();
  }

  show(start, span = this.view.span) {
    const { frames } = this.recording;
    span = clamp(span, Math.min(SHORTEST_SPAN, frames), frames);
    this.view = { start: clamp(start, 0, frames - span), span };
  }

  zoom(factor, about) {
    const { start, span } = this.view;
    this.show(start, span * factor);
    this.show(about - ((about - start) * this.view.span) / span);
  }

  bringIntoView({ start, stop }) {
    const { view } = this;
    const span = clamp(view.span, 1.5 * (stop - start), 60 * (stop - start));
    if (start < view.start || stop > view.start + view.span || span !== view.span) this.show((start + stop - span) / 2, span);
  }

  frameOf({ clientX }) {
    const { left, width } = this.canvas.getBoundingClientRect();
    return clamp(this.view.start + ((clientX - left) / width) * this.view.span, 0, this.recording.frames);
  }

  // The segment under the pointer, and which of its edges if any.
  target(event) {
    const [frame, { segments }] = [this.frameOf(event), this.recording];
    const grip = (GRIP * this.view.span) / this.canvas.clientWidth;
    const at = firstWhere(segments, ({ stop }) => stop > frame);
    const inside = segments[at]?.start <= frame ? segments[at] : undefined;
    const near = [segments[at], segments[at - 1], segments[at + 1]].filter((each) => each && each.stop - each.start > 3 * grip);
    for (const segment of near.sort((a, b) => selection.ids.has(b.id) - selection.ids.has(a.id))) {
      const edge = ["start", "stop"].find((side) => Math.abs(segment[side] - frame) <= grip);
      if (edge) return { segment, edge };
    }
    return { segment: inside };
  }

  hover(event) {
    const { segment, edge } = event.offsetY < RULER ? {} : this.target(event);
    this.canvas.style.cursor = event.offsetY < RULER ? "col-resize" : edge ? "ew-resize" : segment ? "pointer" : "crosshair";
    this.canvas.title = segment ? groupOf(segment).name : "";
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    if (event.offsetY < RULER) {
      this.drag = (now) => this.player.seek(this.frameOf(now));
      return this.drag(event);
    }
    const { segment, edge } = this.target(event);
    let hasMoved = false;
    project.isHeld = true; // a refit must not take away what is being dragged
    this.drag = (now) => {
      hasMoved ||= Math.abs(now.clientX - event.clientX) > 3;
      if (hasMoved && edge) this.dragEdge(segment, edge, Math.round(this.frameOf(now)));
      else if (hasMoved) this.dragStretch(...[event, now].map((each) => Math.round(this.frameOf(each))));
    };
    this.release = async () => {
      const { moving } = this;
      if (moving) {
        await this.player.resize(segment, moving.start, moving.stop);
        this.moving = null;
      } else if (!hasMoved && segment) {
        pick(segment, event, this.recording.segments);
        if (selection.ids.size === 1) this.player.audition(segment);
      } else if (!hasMoved) {
        select([]);
        this.player.seek(this.frameOf(event));
      }
    };
  }

  dragEdge(segment, edge, frame) {
    const { segments, frames } = this.recording;
    const others = segments.filter((other) => other.isFixed && !groupOf(other).isNothing && other !== segment);
    const limits = edge === "start"
      ? [others.findLast(({ stop }) => stop <= segment.start)?.stop ?? 0, segment.stop - FEWEST_FRAMES]
      : [segment.start + FEWEST_FRAMES, others.find(({ start }) => start >= segment.stop)?.start ?? frames];
    if (!this.moving) select([segment]);
    this.moving = { ...segment, [edge]: clamp(frame, ...limits) };
    this.player.seek(this.moving[edge] - (edge === "stop"));
  }

  dragStretch(from, to) {
    const stretch = { recording: this.recording.place, start: Math.min(from, to), stop: Math.max(from, to) };
    const inside = this.recording.segments.filter(({ start, stop }) => start >= stretch.start && stop <= stretch.stop);
    select(inside, stretch.stop - stretch.start >= FEWEST_FRAMES ? stretch : null);
    this.player.seek(to);
  }

  pressOverview(event) {
    this.overview.setPointerCapture(event.pointerId);
    this.drag = ({ offsetX }) => {
      const frame = (offsetX / this.overview.clientWidth) * this.recording.frames;
      this.show(frame - this.view.span / 2);
      this.player.seek(frame);
    };
    this.drag(event);
  }

  wheel(event) {
    event.preventDefault();
    const [across, down] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
      this.show(this.view.start + ((across || down) * this.view.span) / this.canvas.clientWidth);
    } else {
      this.zoom(Math.exp(down * (event.ctrlKey ? 0.01 : 0.0025)), this.frameOf(event));
    }
  }

  // `marked` is the segment that a key has started, if there is one.
  draw(frame, marked) {
    const { recording, view, moving } = this;
    const surface = penOf(this.canvas);
    const { pen, width, height, ink } = surface;
    const across = (at) => ((at - view.start) / view.span) * width;
    drawRuler(surface, recording, view);
    eachVisible(recording, view, width, (...placed) => drawSegment(surface, ...placed), (each) => (each.id === moving?.id ? moving : each));
    if (marked) drawSegment(surface, marked, across(marked.start), across(marked.stop) - across(marked.start), marked.label);
    drawActivity(surface, recording, view, RULER + 32, height - 4);
    drawGaps(surface, recording, view, RULER + 24, height - 3);
    if (selection.stretch?.recording === recording.place) {
      this.drawWindow(surface, across(selection.stretch.start), across(selection.stretch.stop), RULER + 2);
    }
    stroke(pen, [[across(frame), RULER - 4], [across(frame), height]], ink("ink"), 1.5);
    disc(pen, [across(frame), RULER - 4], 4, ink("ink"));
  }

  drawCertainty() {
    drawCertainty(penOf(this.certainty), this.recording, this.view);
  }

  drawOverview() {
    const { recording, view } = this;
    const surface = penOf(this.overview);
    const { pen, width, height } = surface;
    eachVisible(recording, { start: 0, span: recording.frames }, width, (segment, left, wide) => {
      Object.assign(pen, { fillStyle: groupOf(segment).colour, globalAlpha: segment.confirmed ? 1 : 0.5 });
      pen.fillRect(left, 5, wide, height - 10);
    });
    drawGaps(surface, recording, { start: 0, span: recording.frames }, 5, height - 5);
    const [left, right] = [view.start, view.start + view.span].map((at) => (at / recording.frames) * width);
    if (view.span < recording.frames) this.drawWindow(surface, Math.min(left, width - 5), Math.max(right, left + 5), 1);
  }

  drawWindow({ pen, height, ink }, left, right, top) {
    pen.beginPath();
    pen.roundRect(left + 0.75, top, right - left - 1.5, height - top - 1, 4);
    Object.assign(pen, { fillStyle: ink("accent"), strokeStyle: ink("accent"), lineWidth: 1.5, globalAlpha: 0.12 }).fill();
    Object.assign(pen, { globalAlpha: 1 }).stroke();
  }
}
