// The list of recordings, with how much of each is confirmed.

import { bar, counted, duration, fill, make, number } from "./dom.js";
import { project } from "./project.js";

const MOST_SHOWN = 300; // rows; more would slow each redraw

export function recordingList(open) {
  const filter = make("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the recordings", oninput: () => node.update() });
  const [heading, list] = [make("h3"), make("div.list")];
  const node = make("aside.recordings", { "aria-label": "Recordings" }, heading, filter, list);
  let [current, shown] = [];
  node.update = (recording = current) => {
    const matching = project.recordings.filter(({ name }) => name.toLowerCase().includes(filter.value.toLowerCase()));
    const first = Math.max(0, matching.indexOf(recording) - MOST_SHOWN / 2);
    const some = matching.slice(first, first + MOST_SHOWN);
    const now = JSON.stringify([recording.place, some.map((each) => [each.name, each.actions, each.confirmedFrames])]);
    if (now === shown) return;
    filter.hidden = project.recordings.length < 12;
    heading.textContent = counted(project.recordings.length, "recording");
    fill(list, some.map((each) => make("button.recording", { "aria-current": each === recording, title: each.name, onclick: () => open(each) },
      make("span.name.path", {}, make("bdi", {}, each.name)),
      make("span.soft.name", {}, `${duration(each.seconds)} · ${counted(each.actions, "segment")}`),
      each.confirmedFrames > 0 && bar(each.confirmedFrames / each.frames))),
    some.length < matching.length && make("p.soft", {}, `Filter to see the other ${number(matching.length - some.length)}.`));
    if (recording !== current) list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    [current, shown] = [recording, now];
  };
  return node;
}
