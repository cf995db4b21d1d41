// The panel beside a view: what is selected, and what can be done with it.

import { addLabel, canLabel, commandButton, confirm, findLike, labelAs, newLabel, remove, why } from "./commands.js";
import { clockText, counted, dot, duration, fill, icon, key, make, number } from "./dom.js";
import { perform } from "./edits.js";
import { NOTHING, groupOf, project, secondsAt, secondsOf } from "./project.js";
import { isFreeStretch, onlySelected, selected, selection } from "./selection.js";
import { screen } from "./tiles.js";

// With `marking`, the labels start and end a behaviour whenever `marking.isOn()`.
export function inspector({ advice, commands, hasPreview = false, marking = null }) {
  const [summary, actions, heading, labels] = ["div.summary", "div.actions", "h3", "div.labels"].map((name) => make(name));
  const preview = screen({ isLarge: true });
  const node = make("aside.inspector", { "aria-label": "Selection" }, hasPreview && preview, summary, actions, heading, labels);
  const all = [confirm, remove, ...commands, why, findLike];
  const buttons = all.map((command) => commandButton(command, command === confirm ? ".primary" : command.title.length > 9 ? ".wide" : ""));
  const choose = (group) => (marking?.isOn() ? marking.marker.toggle(group) : labelAs(group.name));
  const another = commandButton({ ...newLabel, run: () => (marking?.isOn() ? addLabel() : newLabel.run()) }, ".row.new");
  fill(actions, buttons);
  let [rows, shown] = [];
  node.update = () => {
    const [segments, only, isMarking] = [selected(), onlySelected(), marking?.isOn()];
    preview.hidden = !only;
    if (only && hasPreview) preview.show(only, groupOf(only).colour);
    fill(summary, describe(segments, advice));
    all.forEach((command, index) => {
      buttons[index].disabled = !command.when();
      if (buttons[index].firstChild.textContent !== command.title) buttons[index].firstChild.textContent = command.title;
    });
    heading.textContent = isMarking ? "Start or end" : "Label as";
    // Rows are kept where possible: one that is replaced between press and release loses the click.
    const groups = [...project.groups, NOTHING];
    if (shown !== (shown = JSON.stringify(groups.map((group) => [group.id, group.name, group.key])))) {
      rows = groups.map((group) => labelRow(group, choose));
      fill(labels, rows, another);
    }
    const current = new Set(isMarking ? [marking.marker.open?.label.name] : segments.map((segment) => groupOf(segment).name));
    rows.forEach((row, index) => row.update(groups[index], isMarking || canLabel(), current.size === 1 && current.has(groups[index].name)));
  };
  return node;
}

function labelRow(group, choose) {
  const count = make("span.soft");
  const button = make("button.row", { title: group.name, onclick: () => choose(group) }, dot(group.colour), make("span.name", {}, group.name), count);
  const onchange = ({ target }) => {
    target.blur();
    perform("set_key", group.name, Number(target.value));
  };
  const keys = group.isNothing ? key(group.key) : make("select", { title: "Choose its key", "aria-label": `Key for ${group.name}`, onchange },
    !group.key && make("option", {}, "–"), [..."123456789"].map((digit) => make("option", { selected: digit === String(group.key) }, digit)));
  const node = make("div", {}, button, keys);
  node.update = ({ segments }, isEnabled, isCurrent) => {
    count.textContent = segments ? number(segments.length) : "";
    button.disabled = !isEnabled;
    button.setAttribute("aria-current", isCurrent);
  };
  return node;
}

function describe(segments, advice) {
  const span = (stretch) => [stretch.start, stretch.stop].map((frame) => clockText(secondsAt(stretch.recording, frame), 2)).join(" – ");
  const line = (...parts) => make("p", {}, parts);
  if (isFreeStretch()) {
    return [make("h2", {}, "A stretch"), line(`${span(selection.stretch)} · ${duration(secondsOf(selection.stretch))}`), line("Label it, or accept the guesses in it.")];
  }
  if (!segments.length) return [make("h2.soft", {}, "Nothing selected"), line(advice)];
  if (segments.length > 1) {
    const groups = new Set(segments.map(groupOf));
    return [make("h2", {}, counted(segments.length, "segment")),
      make("p.name", {}, groups.size > 1 ? `In ${groups.size} groups` : `All ${[...groups][0].name}`),
      line(`${number(segments.filter((each) => each.confirmed).length)} confirmed`)];
  }
  const [segment, group] = [segments[0], groupOf(segments[0])];
  return [
    make("h2", { title: group.name }, dot(group.colour), make("span.name", {}, group.name)),
    line(`${span(segment)} · ${duration(secondsOf(segment))}`),
    segment.confirmed
      ? make("p.confirmed", {}, icon("check"), "Confirmed")
      : line("The model's guess", segment.score !== null && `, score ${segment.score.toFixed(2)}`),
  ];
}
