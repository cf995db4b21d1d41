// What the parts of the teach page share: the server's latest state, and ways to change it.

import { byId, fill, make } from "./dom.js";
import { call } from "./server.js";
import { groupColour } from "./canvas.js";
import { Player } from "./players.js";

export { byId };
export const NOTHING = "nothing";
export const UNKNOWN = "unknown";
const STROKE_LOOP_SECONDS = 3.5; // one to draw a stroke, and the rest to see it whole
const TOAST_MILLISECONDS = 6000; // long enough to read, and to press Undo

// `state` changes with the examples, source and log. `take` is the recording under way, or null.
export const session = { state: null, take: null, isLost: false };

// Labels keep their colours for as long as the page is open.
const colours = new Map();
export function colourOf(label) {
  if (label === NOTHING || label === UNKNOWN) return "#8a919e";
  if (!colours.has(label)) colours.set(label, groupColour(colours.size));
  return colours.get(label);
}

export function actionLabels() {
  const labels = [...session.state.examples.map(({ label }) => label), session.take?.label ?? NOTHING];
  return [...new Set(labels)].filter((label) => label !== NOTHING);
}

let toastTimer;
export function toast(text, { isError = false, canUndo = false } = {}) {
  const node = fill(byId("toast"), text, canUndo && make("button.plain", { onclick: () => change("undo", []) }, "Undo"));
  node.className = isError ? "error" : "";
  node.hidePopover(); // so that it comes above an open dialog
  node.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.hidePopover(), TOAST_MILLISECONDS);
}

// Asks the server for a change, and says how it went. `done` offers to undo it.
export async function change(name, values, done) {
  try {
    await call(name, ...values);
  } catch (error) {
    toast(error.isLost ? "That was not done, because Kinewarp does not answer." : error.message, { isError: true });
    return false;
  }
  if (done) toast(done, { canUndo: true });
  else byId("toast").hidePopover();
  return true;
}

// A looping picture of an example or of an entry in the log.
export function screen(kind, id, colour, options) {
  const canvas = make("canvas");
  const node = make("div.screen", { "data-state": "loading" }, canvas);
  const began = performance.now();
  const lingering = (now) => (Math.max(0, now - began) / 1000) % STROKE_LOOP_SECONDS; // a stroke takes one, and then stays whole
  const player = new Player(canvas, { clock: session.state.usualSource === "draw" ? lingering : null, ...options });
  call(kind, id).then(
    ({ scene, clip }) => {
      node.dataset.state = "shown";
      return player.show(scene, clip, colour);
    },
    () => (node.dataset.state = "failed"),
  );
  return node;
}

// Keeps one node for each key, so that clips go on playing when a list is drawn again.
export function keyed() {
  let nodes = new Map();
  return (items, keyOf, build) => {
    nodes = new Map(items.map((item) => [keyOf(item), nodes.get(keyOf(item)) ?? build(item)]));
    return [...nodes.values()];
  };
}
