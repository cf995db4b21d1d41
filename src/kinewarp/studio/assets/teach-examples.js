// The examples: a card for each action, and a tile for each repetition.

import { arrange, counted, dot, duration, iconButton, make } from "./dom.js";
import { NOTHING, actionLabels, byId, change, colourOf, keyed, screen, session } from "./teach-state.js";

const cards = keyed();

export function showExamples(record) {
  const { state, take } = session;
  actionLabels().forEach(colourOf); // in the order of teaching, so that colours survive a reload
  const labels = actionLabels().reverse(); // the newest is nearest to the Record button
  if (labels.length || take || state.examples.length) labels.push(NOTHING);
  const nodes = cards(labels, (label) => label, (label) => card(label, record));
  nodes.forEach((node) => node.update());
  arrange(byId("actions"), nodes);
}

function card(label, record) {
  const own = () => session.state.examples.filter((example) => example.label === label);
  const ids = () => own().map(({ id }) => id);
  const [tiles, list, tally] = [keyed(), make("div.tiles"), make("span.soft")];
  const rename = async ({ target }) => (await change("relabel", [ids(), target.value], `Renamed “${label}”`), (target.value = label));
  const name = make("input.name", { value: label, "aria-label": `Name of ${label}`, maxlength: 60, onchange: rename });
  const more = make("button", { "aria-label": `Record more of ${label}`, onclick: () => record(label) });
  const remove = iconButton("close", `Delete ${label}`, () => change("delete", [ids()], `Deleted “${label}”`));
  const about = make("p.soft", {}, "Optional: show it the movements that it should ignore.");
  const node = make("section.card.action", { "data-label": label }, make("div.heading", {}, dot(colourOf(label)), name, tally, more, remove), list, about);
  node.update = () => {
    const { take } = session;
    const examples = own();
    const awaited = take?.label === label ? Math.max(1, (label === NOTHING ? 1 : take.count) - take.saved) : 0;
    arrange(list, [...tiles(examples, ({ id }) => id, tile), ...Array.from({ length: awaited }, () => make("div.slot"))]);
    tally.textContent = examples.length ? counted(examples.length, "example") : "";
    more.textContent = examples.length ? "Record more" : "Record";
    remove.hidden = !examples.length;
    about.hidden = !(list.hidden = !list.firstChild);
    for (const control of node.querySelectorAll("button, input")) control.disabled = Boolean(take);
    name.disabled ||= label === NOTHING;
  };
  return node;
}

function tile(example) {
  const open = make("button", { title: "Play and trim", "aria-label": `Play and trim an example of ${example.label}`, onclick: () => trim(example) }, screen("example", example.id, colourOf(example.label)));
  const remove = iconButton("close", "Delete this example", () => change("delete", [[example.id]], "Deleted the example"));
  return make("div.tile", {}, open, make("div.caption", {}, make("span.name", {}, duration(example.seconds)), remove));
}

// Plays the part between two sliders. While one is moved, it shows that frame.
function trim({ id, label, frames, seconds }) {
  let [held, began] = [null, performance.now()];
  const slider = (name, value) => {
    const input = make("input", { type: "range", min: 0, max: frames, value, "aria-label": name, oninput: () => moved(input), onchange: () => ([held, began] = [null, performance.now()]) });
    return Object.assign(input, { cells: [make("span", {}, name), input, make("output.soft")] });
  };
  const [start, stop] = [slider("Start", 0), slider("End", frames)];
  function moved(input) {
    if (input === start) start.value = Math.min(start.valueAsNumber, stop.valueAsNumber - 2);
    if (input === stop) stop.value = Math.max(stop.valueAsNumber, start.valueAsNumber + 2);
    held = input;
    for (const each of [start, stop]) each.cells[2].textContent = duration((seconds * each.valueAsNumber) / frames);
    keep.disabled = stop.valueAsNumber - start.valueAsNumber === frames;
  }
  function clock(now) {
    const [from, to] = [start, stop].map((input) => input.valueAsNumber / frames);
    const elapsed = (Math.max(0, now - began) / 1000) % (seconds * (to - from) + 0.4);
    return held ? held.valueAsNumber / frames : Math.min(to, from + elapsed / seconds);
  }
  const finish = (...request) => async () => (await change(...request.map((each) => (each instanceof Function ? each() : each)))) && dialog.close();
  const keep = make("button.primary", { onclick: finish("trim", () => [id, start.valueAsNumber, stop.valueAsNumber], "Trimmed the example") }, "Keep this part");
  const dialog = make(
    "dialog.trim",
    { onclose: () => dialog.remove(), "aria-label": "Trim an example" },
    make("div.heading", {}, make("h2", {}, label), iconButton("close", "Close", () => dialog.close())),
    screen("example", id, colourOf(label), { clock }),
    make("div.ends", {}, start.cells, stop.cells),
    make("div.fields", {}, make("button", { onclick: finish("delete", [[id]], "Deleted the example") }, "Delete"), keep),
  );
  moved(null);
  document.body.append(dialog);
  dialog.showModal();
}
