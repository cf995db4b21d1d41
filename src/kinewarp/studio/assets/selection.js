// What is selected: some segments, a free stretch of one recording, or both.

import { emit, on, project } from "./project.js";

export const selection = { ids: new Set(), stretch: null, anchor: null };

export const selected = () => [...selection.ids].map((id) => project.segments.get(id));
export const onlySelected = () => (selection.ids.size === 1 ? selected()[0] : null);

// One stretch to look at: the free stretch, or else the one selected segment.
export const subject = () => (isFreeStretch() ? selection.stretch : onlySelected());
// A dragged stretch stands for the segments inside it only if there are several.
export const isFreeStretch = () => Boolean(selection.stretch) && selection.ids.size < 2;

export function select(segments, stretch = null) {
  Object.assign(selection, { ids: new Set(segments.map(({ id }) => id)), stretch, anchor: segments.at(-1) });
  emit("selection");
}

// A click, as in a file manager. `among` is the order in which Shift extends.
export function pick(segment, event, among) {
  const [from, to] = [among.indexOf(selection.anchor), among.indexOf(segment)];
  if (event.shiftKey && from >= 0) {
    const range = among.slice(Math.min(from, to), Math.max(from, to) + 1);
    select([...range, among[from]]);
  } else if (event.ctrlKey || event.metaKey || event.shiftKey) {
    select(selection.ids.has(segment.id) ? selected().filter((other) => other !== segment) : [...selected(), segment]);
  } else {
    select([segment]);
  }
}

on("change", ({ isWhole, isRefit }) => {
  const [only, wasOne] = [selection.anchor, selection.ids.size === 1 && !selection.stretch];
  selection.ids = new Set([...selection.ids].filter((id) => !isWhole && project.segments.has(id)));
  if (isWhole) selection.stretch = null;
  // A guess that a refit took away stays selected as a stretch, so the next key still labels it.
  else if (isRefit && wasOne && !selection.ids.size) selection.stretch = { recording: only.recording, start: only.start, stop: only.stop };
});
