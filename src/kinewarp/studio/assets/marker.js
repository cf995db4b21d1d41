// Marking as the recording plays: a label's key starts a behaviour, and the next key ends it.

import { perform } from "./edits.js";
import { FEWEST_FRAMES } from "./project.js";
import { select } from "./selection.js";

export class Marker {
  open = null; // the behaviour under way: its label, recording and first frame

  // `position()` gives the recording and the frame at the playhead.
  constructor(position) {
    this.position = position;
    addEventListener("beforeunload", (event) => this.open && event.preventDefault());
  }

  // The same label again only ends the behaviour. Another also starts its own.
  toggle(label) {
    if (!label) return;
    const [before, [recording, frame]] = [this.open?.label, this.position()];
    this.end();
    if (before?.name === label.name) return;
    this.open = { label, recording: recording.place, start: frame };
    select([]);
  }

  // What has been marked so far, also if the playhead was moved back.
  segment(frame = this.open && this.position()[1]) {
    return this.open && { ...this.open, start: Math.min(this.open.start, frame), stop: Math.max(this.open.start, frame), confirmed: true };
  }

  end(frame) {
    const marked = this.segment(frame);
    this.open = null;
    if (marked?.stop - marked?.start >= FEWEST_FRAMES) perform("mark", [marked.recording, marked.start, marked.stop], marked.label.name, false);
  }

  cancel() {
    this.open = null;
  }
}
