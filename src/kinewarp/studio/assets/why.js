// Why a segment has its label: its nearest examples in step, and buttons to settle the matter.

import { chooseGroup, dialog } from "./dialogs.js";
import { dot, fill, icon, make, notice, percent } from "./dom.js";
import { NOTHING, groupOf, overlaps, project, secondsOf, stretchOf } from "./project.js";
import { call } from "./server.js";
import { screen, whereIs } from "./tiles.js";

// `labelAs(name)` gives the stretch a label.
export async function showWhy(stretch, labelAs) {
  const segment = project.recordings[stretch.recording].segments.find((each) => overlaps(each, stretch));
  const own = { ...stretch, group: segment?.group, confirmed: segment?.confirmed };
  const body = make("div.body", {}, notice("Comparing…"));
  const node = dialog("why", segment ? `Why ${groupOf(segment).name}?` : "What is this like?", body);
  const answer = (name) => {
    node.close();
    if (name) labelAs(name);
  };
  try {
    const found = await call("why", stretchOf(stretch));
    fill(body, figures(own, found), answers([segment, found.rival], answer));
  } catch (error) {
    fill(body, notice("There is no answer", error.message));
  }
}

function figures(own, { examples, rival, decisive }) {
  const { controls, share } = sharedClock(Math.max(1.5, secondsOf(own)));
  const movement = decisive.length ? Object.fromEntries(decisive.map(([part, weight]) => [part, 1.2 * Math.abs(weight)])) : null;
  const card = (role, shown) => {
    const [group, { alignment, similarity }] = [groupOf(shown), shown];
    const warp = alignment && ((moment) => {
      const at = moment * (alignment.length - 1);
      return Math.min(1, alignment[Math.floor(at)] * (1 - (at % 1)) + alignment[Math.ceil(at)] * (at % 1));
    });
    return make("figure", { class: alignment ? null : "own" },
      make("h3", {}, role, alignment && make("span", {}, `${percent(Math.max(0, similarity))} alike`)),
      screen({ isLarge: true, clock: share, warp }).show(shown, group.colour, movement),
      make("figcaption", {}, dot(group.colour), make("b.name", {}, group.name),
        shown.confirmed ? make("span.confirmed", { title: "Confirmed" }, icon("check")) : alignment && make("span.soft", {}, "a guess")),
      make("p.soft.name", {}, whereIs(shown)));
  };
  return [
    make("div.figures", {}, card("This one", own),
      examples.map((example, index) => card(index ? "Also near" : "Nearest", example)), rival && card("Nearest other", rival)),
    controls,
  ];
}

function answers(marks, answer) {
  const names = new Set([...marks.filter((mark) => mark && mark.group !== null).map((mark) => groupOf(mark).name), NOTHING.name]);
  return make("div.verdicts", {}, make("span.soft", {}, "This one is"),
    [...names].map((name, index) => make(index ? "button" : "button.primary", { onclick: () => answer(name) }, make("span.name", {}, name))),
    make("button", { onclick: async () => answer(await chooseGroup("Label this one")) }, "Another…"));
}

function sharedClock(seconds) {
  let [began, held] = [performance.now(), matchMedia("(prefers-reduced-motion: reduce)").matches ? 0.5 : null];
  const hold = (value) => {
    if (value === null) began = performance.now() - 1000 * seconds * held;
    held = value;
    fill(button, icon(held === null ? "pause" : "play"));
  };
  const slider = make("input", { type: "range", max: 1, step: 0.005, "aria-label": "Position", oninput: () => hold(Number(slider.value)) });
  const button = make("button.plain.square", { "aria-label": "Play or pause", onclick: () => hold(held === null ? Number(slider.value) : null) },
    icon(held === null ? "pause" : "play"));
  const share = (now) => (slider.value = held ?? Math.min(1, ((Math.max(0, now - began) / 1000) % (seconds + 0.5)) / seconds));
  return { controls: make("div.scrubber", {}, button, slider, make("span.soft", {}, "Aligned in time")), share };
}
