// Drawing with a mouse, pen or finger. One stroke, from press to release, is one gesture.

import { RETRY_MILLISECONDS, call } from "./server.js";
import { penOf, stroke } from "./viewer.js";

const SHORTEST_PIXELS = 12; // anything smaller is a click

export class Pad {
  points = [];
  pointer = null;
  unsent = []; // finished strokes wait here while the server does not answer

  constructor(canvas, { onStart, onProblem }) {
    Object.assign(this, { canvas, onProblem });
    canvas.addEventListener("pointerdown", (event) => {
      if (this.pointer !== null || event.button) return;
      canvas.setPointerCapture(event.pointerId);
      Object.assign(this, { pointer: event.pointerId, points: [] });
      this.colour = onStart();
      this.move(event);
    });
    canvas.addEventListener("pointermove", (event) => this.move(event));
    for (const type of ["pointerup", "pointercancel"]) canvas.addEventListener(type, (event) => this.release(event));
  }

  get isLongEnough() {
    return this.points.some(([x, y]) => Math.hypot(x - this.points[0][0], y - this.points[0][1]) >= SHORTEST_PIXELS);
  }

  move(event) {
    if (event.pointerId !== this.pointer) return;
    const { left, top } = this.canvas.getBoundingClientRect();
    const steps = event.getCoalescedEvents?.() ?? [];
    for (const step of steps.length ? steps : [event]) this.points.push([step.clientX - left, step.clientY - top]);
    this.hasMoved = true;
    this.draw();
    this.send();
  }

  release(event) {
    if (event.pointerId !== this.pointer) return;
    if (event.type === "pointerup" && this.isLongEnough) this.unsent.push([this.points, crypto.randomUUID()]);
    else this.clear();
    this.pointer = null;
    this.send();
  }

  // Finished strokes first, then the one under way, for its scores so far.
  async send() {
    if (this.isSending) return;
    this.isSending = true;
    while (this.unsent.length || (this.hasMoved && this.pointer !== null && this.isLongEnough)) {
      const finished = this.unsent[0];
      this.hasMoved &&= Boolean(finished);
      try {
        await call("stroke", ...(finished ?? [this.points, ""]));
      } catch (error) {
        if (error.isLost) {
          await new Promise((go) => setTimeout(go, RETRY_MILLISECONDS));
          continue;
        }
        this.onProblem(error.message);
      }
      if (finished) this.unsent.shift();
    }
    this.isSending = false;
  }

  clear() {
    this.points = [];
    this.draw();
  }

  // The finished stroke takes the colour of what it was recognised as.
  tint(colour) {
    if (this.pointer === null) Object.assign(this, { colour }).draw();
  }

  draw() {
    const { pen, ink } = penOf(this.canvas);
    stroke(pen, this.points, this.colour ?? ink("ink"), 6);
  }
}
