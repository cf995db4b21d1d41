// Each recording's scene, which says how it is drawn, and what all its pictures share.

import { emit, on } from "./project.js";
import { call } from "./server.js";

const scenes = new Map();

export const angle = { turn: 0, tilt: 0 }; // all figures turn together

export function sceneOf(place) {
  if (!scenes.has(place)) {
    scenes.set(place, call("scene", place));
    scenes.get(place).catch(() => scenes.delete(place));
  }
  return scenes.get(place);
}

// Sets the video's time at a recording's start, and makes everything that shows it load again.
export async function setOffset(place, seconds) {
  await call("offset", place, seconds);
  scenes.delete(place);
  emit("media", place);
}

on("change", ({ isWhole }) => isWhole && scenes.clear());
