// Counts, durations, held-out scores, and the exports.

import { toast } from "./dialogs.js";
import { bar, counted, dot, duration, fill, icon, make, notice, number, percent, sum } from "./dom.js";
import { NOTHING, project } from "./project.js";
import { call, download } from "./server.js";

const [totals, table, learned, accuracy, switches, formats] = ["totals", "scrolls", "learned", "accuracy", "switch", "formats"].map((name) => make(`div.${name}`));
const panel = (title, ...content) => make("section.panel", {}, make("div.heading", {}, make("h2", {}, title)), content);
const confusion = make("details.panel", { ontoggle: () => showAccuracy() }, make("summary", {}, "Which labels are confused"), switches, accuracy);
const node = make("div.results", {}, make("div.page", {}, totals,
  make("div.column", {}, panel("Counts and durations", table), panel("How well each label is learned", learned), confusion),
  panel("Export", formats)));
const colourOf = (name) => project.groups.find((group) => group.name === name)?.colour ?? "var(--bone)";
const named = (name) => make("span.named", { title: name }, dot(colourOf(name)), make("span.name", {}, name ?? "No label yet"));
let [talliedAt, testedAt, measured, choice] = [];

async function showCounts() {
  const all = await call("tallies").catch(() => []); // the page's banner says what is wrong
  const rows = all.filter(({ label }) => label?.toLowerCase() !== NOTHING.name);
  const seconds = sum(project.recordings.map((each) => each.seconds));
  const figure = (value, name) => make("div", {}, make("b", {}, value), make("span.soft", {}, name));
  const [kinds, segments] = [rows.filter(({ label }) => label !== null).length, sum(rows.map((row) => row.segments))];
  fill(totals,
    figure(number(kinds), kinds === 1 ? "action" : "actions"),
    figure(number(segments), segments === 1 ? "segment" : "segments"),
    figure(number(sum(rows.map((row) => row.confirmed))), "confirmed"),
    figure(duration(seconds), `in ${counted(project.recordings.length, "recording")}`),
    figure(percent(sum(rows.map((row) => row.total)) / seconds), "of it in action"));
  const cells = (tag, values) => values.map((value) => make(tag, {}, value));
  fill(table, make("table.counts", {},
    make("tr", {}, cells("th", ["Label", "", "Segments", "Confirmed", "Median", "Range", "In all"])),
    rows.map((row) => make("tr", {}, cells("td", [
      named(row.label), bar(row.segments / rows[0].segments, colourOf(row.label)), number(row.segments), number(row.confirmed),
      duration(row.median), `${row.shortest.toFixed(1)}–${row.longest.toFixed(1)} s`, duration(row.total)])))));
}

async function showFrameF1() {
  const asked = (testedAt = project.revision);
  fill(learned, notice("Training and testing…"));
  const content = await call("frame_f1").then(frameF1, (error) => notice("Not measured yet", error.message));
  if (asked === testedAt) fill(learned, content);
}

function frameF1({ frame_f1: f1, protocol }) {
  const scores = new Map(Object.entries(f1).filter(([, score]) => score !== null));
  const row = ({ name, colour, confirmed }) => make("tr", {}, [
    named(name), scores.has(name) && bar(scores.get(name), colour),
    scores.has(name) ? percent(scores.get(name)) : make("span.soft", {}, "confirm more"), number(confirmed),
  ].map((value) => make("td", {}, value)));
  return [
    make("div.verdict", {}, make("b", {}, percent(sum([...scores.values()]) / scores.size)),
      make("p", {}, `Mean frame F1 of ${scores.size} of ${counted(project.groups.length, "label")}, on confirmed time that was held out; ${protocol}.`),
      make("p.soft", {}, "Stop when more answers no longer raise it. Questions are the hardest stretches, so other time may score higher.")),
    make("table.counts", {}, make("tr", {}, ["Label", "", "Frame F1", "Confirmed"].map((title) => make("th", {}, title))), project.groups.map(row)),
  ];
}

async function showAccuracy() {
  if (!confusion.open) return;
  const isConfirmed = choice ?? project.groups.filter((group) => group.confirmed > 1).length > Math.max(1, project.groups.length / 2);
  const asked = String([isConfirmed, project.revision]);
  if (asked === measured) return;
  measured = asked;
  fill(switches, [["Confirmed", true], ["All segments", false]].map(([title, value]) =>
    make("button", { "aria-pressed": value === isConfirmed, onclick: () => showAccuracy((choice = value)) }, title)));
  fill(accuracy, notice("Training and testing…"));
  const content = await call("accuracy", isConfirmed).then((result) => matrix(result, isConfirmed), (error) => notice("Not measured", error.message));
  if (asked === measured) fill(accuracy, content);
}

function matrix({ accuracy: share, clips, protocol, labels, confusion }, isConfirmed) {
  const cell = (count, row, column) => make("td", {
    style: `--share:${count ? 14 + (60 * count) / sum(confusion[row]) : 0}%;--colour:var(--${row === column ? "accent" : "danger"})`,
    title: `${labels[row]}, called ${labels[column]}: ${count}`,
  }, count || "");
  return [
    make("div.verdict", {}, make("b", {}, `${(100 * share).toFixed(1)}%`),
      make("p", {}, `${counted(clips, isConfirmed ? "confirmed segment" : "segment")}; ${protocol}.`),
      make("p.soft", {}, isConfirmed
        ? "Segments from the questions are the hardest, so others may do better."
        : "Unconfirmed labels are the model's own, so this shows how consistent they are, not how true."),
      make("p.soft", {}, "A row is a label, and a column what the model called it.")),
    make("div.scrolls", {}, make("table.matrix", { "aria-label": "Confusion matrix" },
      make("tr", {}, make("th"), labels.map((label, index) => make("th", { scope: "col", title: label }, index + 1))),
      labels.map((label, row) => make("tr", {}, make("th", { scope: "row" }, make("span.named", {}, named(label), make("span.soft", {}, row + 1))),
        confusion[row].map((count, column) => cell(count, row, column)))))),
  ];
}

async function showFormats() {
  const button = ([name, title, description]) => make(name === "model" ? "button.format.primary" : "button.format", {
    async onclick({ currentTarget }) {
      currentTarget.disabled = true;
      await download(name).catch((error) => toast(error.message, { isError: true }));
      currentTarget.disabled = false;
    },
  }, make("span", {}, make("b", {}, title), make("small", {}, description)), icon("download"));
  fill(formats, [["model", "Model", "For kinewarp spot, live and classify"], ...(await call("formats"))].map(button),
    make("p.soft", {}, "segments.csv, model.kw and report.html in the review's folder follow your edits by themselves."));
}

export default {
  title: "Results",
  node,
  commands: [],
  hints: [],
  enter: () => formats.firstChild ?? showFormats(),
  update() {
    if (talliedAt !== project.version) showCounts((talliedAt = project.version));
    if (testedAt !== project.revision) showFrameF1();
    showAccuracy();
  },
};
