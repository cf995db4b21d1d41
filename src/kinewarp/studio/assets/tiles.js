// A looping clip of one stretch, with a caption. It loads when it comes into view.

import { clockText, duration, fill, icon, make } from "./dom.js";
import { groupOf, on, project, secondsAt, secondsOf, stretchOf } from "./project.js";
import { angle, sceneOf } from "./scenes.js";
import { call, inTurn } from "./server.js";
import { Player } from "./players.js";

const MOST_KEPT = 300; // clips, several screens of tiles
const BATCH = 12; // clips in a request, about two rows of tiles
const clips = new Map();
const wanted = [];
let generation = 0; // of the clips: it rises when a recording or its video changes

const arrivals = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) target.load();
}, { rootMargin: "200px" });

function forget() {
  clips.clear();
  generation++;
}
on("change", ({ isWhole }) => isWhole && forget());
on("media", forget);

// Clips without video are small, so those asked for together share a request.
function batched(stretch) {
  return new Promise((resolve, reject) => {
    if (wanted.push({ stretch, resolve, reject }) > 1) return;
    setTimeout(() => {
      for (const all = wanted.splice(0); all.length;) {
        const some = all.splice(0, BATCH);
        inTurn(() => call("clips", some.map((each) => each.stretch), false)).then(
          (answers) => some.forEach((each, i) => each.resolve(answers[i])),
          (error) => some.forEach((each) => each.reject(error)));
      }
    });
  });
}

async function clipOf(stretch, isLarge) {
  const scene = await sceneOf(stretch[0]);
  const name = String([stretch, Boolean(scene.video) && isLarge]);
  if (!clips.has(name)) {
    clips.set(name, scene.video ? inTurn(async () => (await call("clips", [stretch], isLarge))[0], isLarge) : batched(stretch));
    if (clips.size > MOST_KEPT) clips.delete(clips.keys().next().value);
  }
  const clip = await clips.get(name).catch((error) => ({ error: error.message }));
  if (!clip.error) return [scene, clip];
  clips.delete(name);
  throw new Error(clip.error);
}

export const whereIs = ({ recording, start }) => `${project.recordings[recording].name} · ${clockText(secondsAt(recording, start), 1)}`;

// Just the moving picture. `show` may be called again with any stretch.
export function screen({ isLarge = false, ...timing } = {}) {
  const canvas = make("canvas", { role: "img", "aria-label": "A looping clip" });
  const node = make("div.screen", {}, canvas);
  let [player, current, loaded] = [];
  node.load = async () => {
    const asked = current;
    if (!asked || loaded === asked) return;
    loaded = asked;
    try {
      const [scene, clip] = await clipOf(asked.stretch, isLarge);
      player ??= new Player(canvas, { angle, ...timing });
      if (current === asked) await player.show(scene, clip, asked.colour, asked.movement);
      if (current === asked) node.dataset.state = "shown";
    } catch (error) {
      if (current === asked) Object.assign(node, { title: error.message }).dataset.state = "failed";
    }
  };
  node.show = (stretch, colour, movement = null) => {
    if (current?.generation === generation && String(stretchOf(stretch)) === String(current.stretch)) {
      current.colour = colour;
      if (player) player.colour = colour;
      return node;
    }
    current = { stretch: stretchOf(stretch), colour, movement, generation };
    node.removeAttribute("title");
    node.dataset.state = "loading";
    arrivals.unobserve(node);
    arrivals.observe(node);
    return node;
  };
  return node;
}

// A segment's tile. Call `update` when the segment may have changed.
export function tile(segment, attributes = {}) {
  const [picture, caption] = [screen(), make("div.caption")];
  const node = make("div.tile", attributes, picture, caption);
  node.update = () => {
    const { colour } = groupOf(segment);
    picture.show(segment, colour);
    node.style.setProperty("--colour", colour);
    node.title = whereIs(segment);
    fill(caption, make("span.name", {}, project.recordings[segment.recording].name),
      segment.confirmed ? make("span.confirmed", { title: "Confirmed" }, icon("check")) : make("span", {}, duration(secondsOf(segment))));
    return node;
  };
  return node.update();
}
