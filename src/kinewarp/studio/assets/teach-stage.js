// The stage: choosing a source, showing it, and telling the user what to do next.

import { bar, fill, icon, make, notice } from "./dom.js";
import { call } from "./server.js";
import { Camera } from "./teach-camera.js";
import { Pad } from "./teach-pad.js";
import { NOTHING, UNKNOWN, byId, colourOf, session, toast } from "./teach-state.js";
import { LiveViewer } from "./players.js";

const SOURCES = {
  hands: ["Hands", "In front of the camera", "M8 13V5.5a1.5 1.5 0 0 1 3 0V11V3.5a1.5 1.5 0 0 1 3 0V11V5a1.5 1.5 0 0 1 3 0v7V8a1.5 1.5 0 0 1 3 0v7a7 7 0 0 1-12.6 4.2L3.8 14.4a1.5 1.5 0 0 1 2.4-1.8L8 15z"],
  body: ["Body", "In front of the camera", "M12 2.5a2 2 0 1 0 0 4 2 2 0 0 0 0-4M4.5 6.5 8 9.5h8l3 3.5M12 9.5V15l-3.5 6.5M12 15l3.5 6.5"],
  draw: ["Draw", "With the mouse or a finger", "M3 16C5 8 9 4 10.5 6S6 18 9 18s4.5-7 6.5-7 0 6 2 6S20 15 21 14"],
  osc: ["OSC", "From a phone or another program", "M7 3h7v18H7zM10.5 18h.01M17 9a4 4 0 0 1 0 6M19.5 6.5a8 8 0 0 1 0 11"],
  file: ["File", "Play a recording or a video", "M6 3h8l4 4v14H6zM10.5 11v6l4.5-3z"],
};
const SHOWN_MILLISECONDS = 1800; // for which an event's name stays on the stage
const LOST_MILLISECONDS = 700; // before a lost hand is mentioned

const video = document.querySelector("video");
const viewer = new LiveViewer(byId("viewer"));
const camera = new Camera(video, byId("overlay"), (message) => fail(chosen, message));
const pad = new Pad(byId("pad"), {
  onStart() {
    latest = null;
    return session.take && colourOf(session.take.label);
  },
  onProblem: (message) => toast(message, { isError: true }),
});
let chosen = ""; // the source that the header shows
let following = null; // the id of the server's source that is on the stage
let isChoosing = false;
let latest = null; // the last entry of the log, and until when it is shown
let seenAt = 0;

fill(byId("sources"), Object.entries(SOURCES).map(([key, [name]]) => make("button", { "data-source": key, onclick: () => choose(key) }, name)));

const keyOf = ({ kind, name }) => (kind === "camera" ? name : kind);
const button = (text, onclick) => make("button", { type: "button", onclick }, text);
export const canRecord = () => !isChoosing && !byId("setup").firstChild && !session.isLost;

function show(key, ...setup) {
  chosen = key;
  for (const node of byId("sources").children) node.setAttribute("aria-pressed", node.dataset.source === key);
  const isCamera = key === "hands" || key === "body";
  video.hidden = byId("overlay").hidden = !isCamera;
  byId("viewer").hidden = key !== "osc" && key !== "file";
  byId("pad").hidden = key !== "draw";
  fill(byId("setup"), setup);
  document.dispatchEvent(new Event("stagechange"));
}

function welcome() {
  const offers = Object.entries(SOURCES).map(([key, [name, about, path]]) => {
    const picture = icon("plus");
    picture.firstChild.setAttribute("d", path);
    return make("button", { onclick: () => choose(key) }, picture, make("b", {}, name), make("span.soft", {}, about));
  });
  show("", notice("What will you move?", "Nothing leaves this computer, and no picture is stored.", make("div.offers", {}, offers)));
}

function fail(key, message) {
  camera.stop();
  const retry = button("Try again", () => choose(key));
  const canDraw = key !== "draw" && !session.state.examples.length;
  show(key, notice(`${{ draw: "Drawing", osc: "OSC", file: "The file" }[key] ?? "The camera"} cannot be used`, message, make("form", {}, retry, canDraw && button("Draw instead", () => choose("draw")), button("Other sources", welcome))));
}

async function start(key, kind, name = "", pose = null) {
  isChoosing = true;
  camera.stop();
  try {
    show(key, kind === "camera" && notice("Starting the camera…", "Allow it if the browser asks."));
    following = await call("source", kind, name, pose);
    if (kind === "camera") await camera.start();
    if (chosen !== key) return camera.stop();
    if (kind === "camera") camera.send();
    seenAt = performance.now();
    pad.clear();
    isChoosing = false;
    show(key);
  } catch (error) {
    isChoosing = false;
    fail(key, error.message);
  }
}

async function choose(key) {
  if (key === "draw") return start(key, "draw");
  if (key === "hands" || key === "body") return start(key, "camera", "", key);
  const ask = (title, text, submit, ...fields) => {
    const onsubmit = (event) => (event.preventDefault(), submit(event.target.elements));
    camera.stop();
    show(key, notice(title, text, make("form", { onsubmit }, fields, make("button.primary", {}, key === "osc" ? "Listen" : "Play"))));
    byId("setup").querySelector("input").focus();
  };
  if (key === "osc") {
    return ask(
      "Listen for OSC",
      "Have your app send OSC over UDP to this computer. OSC has no passwords, so let other devices in only on a network that you trust.",
      ({ port, isOpen }) => start(key, "osc", `${isOpen.checked ? "0.0.0.0:" : ""}${port.value}`),
      make("label", {}, "Port", make("input", { name: "port", type: "number", min: 1, max: 65535, value: 9000, required: true })),
      make("label", {}, make("input", { name: "isOpen", type: "checkbox" }), "From a phone or another device"),
    );
  }
  const suggestions = make("datalist", { id: "files" });
  ask(
    "Play a file",
    "Give the path of a recording or a video. Record plays it from the start, and cuts it into examples.",
    ({ path, pose }) => start(key, "file", path.value, pose.value || null),
    make("input", { name: "path", "aria-label": "Path", placeholder: "takes/wave.csv", list: "files", required: true }),
    suggestions,
    make("select", { name: "pose", "aria-label": "What to follow in a video" }, [["", "As it is"], ["body", "Video: the body"], ["hands", "Video: the hands"]].map(([value, text]) => make("option", { value }, text))),
  );
  fill(suggestions, (await call("files").catch(() => [])).map((value) => make("option", { value })));
}

// Follows the server's source. The first time, it takes up where the folder or the command left off.
export function showSource(previous) {
  const { source, usualSource, log } = session.state;
  if (!previous) {
    const key = keyOf(source) || usualSource;
    if (!key) welcome();
    else if (key === "osc" || key === "file") show(key);
    else choose(key);
  } else if (!isChoosing && source.id > following && camera.stream) {
    fail(chosen, "Another tab has taken over. Close that one, or try again here.");
  }
  if (source.problem && source.problem !== previous?.source.problem) fail(keyOf(source), source.problem);
  const entry = log.at(-1);
  if (previous && entry && entry.id !== previous.log.at(-1)?.id && (entry.label !== UNKNOWN || chosen === "draw")) {
    latest = { label: entry.label, until: chosen === "draw" ? Infinity : performance.now() + SHOWN_MILLISECONDS };
    if (chosen === "draw") pad.tint(colourOf(entry.label));
  }
}

export function showFrames(news) {
  const { take } = session;
  if (take) latest = null;
  const label = news.current ?? (latest?.until > performance.now() ? latest.label : null);
  const colour = take ? colourOf(take.label) : label ? colourOf(label) : "#7aa2ff";
  if (news.isSeen) seenAt = performance.now();
  if (news.scene) viewer.setScene(news.scene.description);
  if (news.landmarks && camera.stream) camera.draw(news.landmarks, viewer.scene.bodies, colour);
  viewer.colour = colour;
  if (viewer.scene) news.rows?.forEach((row, index, all) => viewer.push(row, news.seconds - (all.length - 1 - index) * news.step));

  const isQuiet = !label || label === UNKNOWN || label === NOTHING;
  const waiting = label === UNKNOWN ? "Not recognised" : chosen === "draw" || session.state.source.hasEnded ? "" : "Watching…";
  const now = byId("now");
  now.textContent = take || !session.state.hasModel || !canRecord() ? "" : isQuiet ? waiting : label;
  now.className = isQuiet ? "quiet" : "";
  now.style.setProperty("--colour", colour);
  showAdvice(news);
}

export function showLost() {
  for (const id of ["now", "advice"]) fill(byId(id));
  adviceKey = null;
}

export function showCountdown(seconds) {
  const text = seconds > 0 ? String(Math.ceil(seconds)) : "";
  if (byId("countdown").textContent !== text) byId("countdown").textContent = text;
  byId("stage").dataset.take = session.take ? (text ? "countdown" : "recording") : "";
}

let adviceKey;
function showAdvice(news) {
  const [text, { isWarning, progress, replay } = {}] = canRecord() ? adviceFor(news) : [""];
  const node = byId("advice");
  if (adviceKey !== (adviceKey = `${text}${progress > 0}`)) {
    const again = replay && make("button", { style: "pointer-events:auto;justify-self:center", onclick: () => start("file", "file", session.state.source.name, session.state.source.pose) }, "Play it again");
    fill(node, text && make("span", {}, text), progress > 0 && bar(0), again);
    node.className = isWarning ? "warning" : "";
  }
  node.querySelector(".bar i")?.style.setProperty("width", `${100 * Math.min(1, progress)}%`);
}

function adviceFor({ frames }) {
  const { take, state } = session;
  const isLost = performance.now() - seenAt > LOST_MILLISECONDS;
  if (isLost && chosen === "hands") return ["No hand in view. Hold one up, about an arm’s length from the camera, in good light.", { isWarning: true }];
  if (isLost && chosen === "body") return ["Nobody in view. Step back until the camera sees your head, shoulders and arms.", { isWarning: true }];
  if (chosen === "osc" && (isLost || !frames)) return [`Waiting for OSC. Have your app send it to ${state.source.name.slice(4).replace("0.0.0.0:", "this computer’s network address, port ")}.`, { isWarning: frames > 0 }];
  if (take?.countdown > 0) return [`Get ready for “${take.label}”`];
  if (take) {
    const tally = take.count ? `${take.saved} of ${take.count}` : `${take.saved} so far`;
    if (chosen === "draw") return [take.label === NOTHING ? `Draw what should be ignored · ${tally}` : `Draw “${take.label}” in one stroke · ${tally}`];
    if (take.label === NOTHING) return ["Move in ways that should give no event", take];
    return take.saved ? [`Pause, and again · ${tally}`] : [`Make “${take.label}” and pause, or hold the pose`, take];
  }
  if (chosen === "file" && state.source.hasEnded) return ["The file has ended.", { replay: true }];
  if (chosen === "draw" && !pad.points.length) return [state.hasModel ? "Draw one of your shapes" : "Name a shape and press Record, then draw it here"];
  return [""];
}
