// The teach page: follows the server's news, and holds the Record button and the settings.

import { counted, fill, icon, iconButton, make } from "./dom.js";
import { RETRY_MILLISECONDS, call } from "./server.js";
import { showExamples } from "./teach-examples.js";
import { showResults, showScores } from "./teach-results.js";
import { canRecord, showCountdown, showFrames, showLost, showSource } from "./teach-stage.js";
import { actionLabels, byId, change, session } from "./teach-state.js";

const LOST = "Kinewarp does not answer. Every example that you see is saved. This page reconnects by itself; if you stopped the command, run it again and open the new address.";

const undo = iconButton("undo", "Undo", () => change("undo", []));
byId("tools").append(undo);
let countdownEnds = 0;

async function record(label) {
  if (await change("record", [label, Number(byId("count").value) || null])) byId("record").focus(); // so that Space stops
}

byId("recorder").onsubmit = (event) => {
  event.preventDefault();
  if (session.take) change("stop_recording", []);
  else record(byId("label").value);
};
byId("sensitivity").oninput = ({ target }) => change("sensitivity", [target.valueAsNumber]);
byId("osc-out").onchange = ({ target }) => change("send_osc_to", [target.value.trim()]);
document.addEventListener("stagechange", () => session.state && showControls());
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && session.take) change("stop_recording", []);
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.target.matches("input") && !undo.disabled) undo.click();
});

function showControls() {
  const { state, take, isLost } = session;
  const button = byId("record");
  Object.assign(button, { textContent: take ? "Stop" : "Record", disabled: isLost || (!take && !canRecord()) });
  button.classList.toggle("stop", Boolean(take));
  byId("label").disabled = byId("count").disabled = Boolean(take);
  undo.disabled = !state.canUndo || Boolean(take);
  byId("hint").textContent = hint();
  byId("title").textContent = state.folder;
  for (const [id, value] of [["sensitivity", state.sensitivity], ["osc-out", state.oscTarget]]) if (document.activeElement !== byId(id)) byId(id).value = value;
  fill(byId("problems"), (isLost ? [LOST] : state.problems).map((text) => make("p", {}, text)));
  const learned = state.hasModel && [icon("check"), `Learned ${counted(state.examples.length, "example")} in ${state.fitSeconds.toFixed(2)} s`];
  fill(byId("status"), isLost ? make("span.lost", {}, "Not connected") : make("span", {}, take ? "Recording" : state.isFitting && state.examples.length ? "Learning…" : learned));
}

function hint() {
  if (session.isLost) return "";
  if (session.take) return session.take.count ? "It stops by itself. To stop sooner, press Esc." : "To stop, press Esc.";
  if (!canRecord()) return "First choose what you will move.";
  const count = actionLabels().length;
  if (count) return count === 1 ? "Try it out, or teach a second action." : "Try them out. Correcting a mistake under Events teaches it at once.";
  return session.state.source.kind === "draw" ? "After the countdown, draw it a few times." : "After the countdown, repeat it with a pause in between. For a pose, just hold it.";
}

function show(news) {
  const [previous, wasRecording] = [session.state, session.take];
  Object.assign(session, { state: news.state ?? previous, take: news.take, isLost: false });
  countdownEnds = performance.now() + 1000 * (news.take?.countdown ?? 0);
  if (news.state) {
    showControls();
    showSource(previous);
    showExamples(record);
    showResults();
    if (!wasRecording && news.take) document.querySelector("#actions .slot")?.scrollIntoView({ block: "nearest" });
    if (wasRecording && !news.take && actionLabels().includes(wasRecording.label)) Object.assign(byId("label"), { value: "" }).focus({ preventScroll: true });
  }
  showScores(news.scores);
  showFrames(news);
}

setInterval(() => showCountdown((countdownEnds - performance.now()) / 1000), 50);

// Each request is answered as soon as the server has something newer than `have`.
async function follow() {
  let have = [-1, 0, 0];
  for (;;) {
    const news = await call("news", ...have).catch(() => null);
    if (news) {
      have = [news.revision, news.frames, news.scene?.id ?? have[2]];
      show(news);
      continue;
    }
    have[0] = -1;
    session.isLost = true;
    showLost();
    if (session.state) showControls();
    await new Promise((go) => setTimeout(go, RETRY_MILLISECONDS));
  }
}

follow();
