// Why a segment has its label: its nearest examples in step, and what tells them apart.

import { dialog } from "./dialogs.js";
import { dot, fill, icon, make, notice, percent } from "./dom.js";
import { groupOf, machine, project, secondsOf } from "./project.js";
import { sceneOf } from "./scenes.js";
import { call } from "./server.js";
import { screen, whereIs } from "./tiles.js";
import { spaced } from "./viewer.js";

const MOST_PARTS = 6;

export async function showWhy(segment) {
  const body = make("div.body", {}, notice("Comparing…"));
  dialog("why", `Why ${groupOf(segment).name}?`, body);
  try {
    await machine();
    const [answer, shape] = await Promise.all([call("why", segment.id), sceneOf(segment.recording)]);
    fill(body, explanation(segment, answer, shape));
  } catch (error) {
    fill(body, notice("There is no answer", error.message));
  }
}

function explanation(segment, { examples, rival, decisive }, shape) {
  const { controls, share } = sharedClock(Math.max(1.5, secondsOf(segment)));
  const movement = rival && Object.fromEntries(decisive.map(([part, weight]) => [part, 1.2 * Math.abs(weight)]));
  const card = (role, shown, { alignment, similarity } = {}) => {
    const group = groupOf(shown);
    const warp = alignment && ((moment) => {
      const at = moment * (alignment.length - 1);
      return Math.min(1, alignment[Math.floor(at)] * (1 - (at % 1)) + alignment[Math.ceil(at)] * (at % 1));
    });
    return make("figure", { class: alignment ? null : "own" },
      make("h3", {}, role, alignment && make("span", {}, `${percent(Math.max(0, similarity))} alike`)),
      screen({ isLarge: true, clock: share, warp }).show(shown, group.colour, movement),
      make("figcaption", {}, dot(group.colour), make("b.name", {}, group.name), shown.confirmed && make("span.confirmed", { title: "Confirmed" }, icon("check"))),
      make("p.soft.name", {}, whereIs(shown)));
  };
  const other = (role, example) => card(role, project.segments.get(example.id), example);
  return [
    make("div.figures", {}, card("This segment", segment),
      examples.map((example, index) => other(index ? "Also near" : "Nearest", example)), rival && other("Second guess", rival)),
    controls,
    !examples.length && make("p.soft", {}, "It is the only segment of its group."),
    rival && differences(decisive.slice(0, MOST_PARTS), groupOf(segment), groupOf(project.segments.get(rival.id)), shape),
  ];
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

function differences(parts, own, rival, shape) {
  const side = (weight, colour) => make("span.side", {}, weight > 0 && make("i", { style: `width:${100 * weight}%;background:${colour}` }));
  return make("section.differences", {},
    make("h3", {}, `The ${shape.kind === "points" ? "joints" : shape.kind === "pictures" ? "parts of the picture" : "channels"} that made the difference`),
    make("div.scales", {},
      make("span"), make("span.soft.name.against", {}, `more like ${rival.name}`), make("span.soft.name.for", {}, `more like ${own.name}`),
      parts.map(([part, weight]) => [make("span.name", { title: part }, spaced(part)), side(-weight, rival.colour), side(weight, own.colour)])));
}
