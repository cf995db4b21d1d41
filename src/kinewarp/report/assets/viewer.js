// Shows one moment of a scene on a canvas.
//
// A moment is { scene, seconds, values, rows, picture, colour }. `values` is the current frame, and
// `rows` are the { seconds, values } around it. `picture` is { sheet, index } where there is video.

import { Camera, boxOf, boxOfBodies, cornersOf, largestBody, padded, pointOf, projection } from "./camera.js";
import { clamp, disc, drawPicture, inRegion, penOf, plate, spaced } from "./canvas.js";
import { drawCurves } from "./curves.js";
import { bodyColour, drawArena, drawBody, drawGround } from "./figure.js";

export * from "./canvas.js";

const SCREEN_COLOUR = "#0d0f12";

export class Viewer {
  camera = new Camera();
  shows = { video: true, points: true };
  firstLane = 0;
  changes = 0; // counts what the user did to the view

  // Viewers that share an `angle` turn together.
  constructor(canvas, angle = { turn: 0, tilt: 0 }) {
    Object.assign(this, { canvas, angle });
    let pressedAt;
    canvas.addEventListener("pointerdown", (event) => {
      pressedAt = event;
      if (this.canDrag) canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("click", (event) => {
      if (this.canDrag && Math.hypot(event.x - pressedAt?.x, event.y - pressedAt?.y) > 4) event.stopPropagation(); // a drag is no click
    });
    canvas.addEventListener("pointermove", (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) this.drag(event.movementX, event.movementY);
      this.point([event.offsetX, event.offsetY]);
    });
    canvas.addEventListener("pointerleave", () => this.point(null));
  }

  point(pointer) {
    this.pointer = pointer;
    this.changes++;
  }

  drag(right, down) {
    if (this.canTurn) Object.assign(this.angle, { turn: this.angle.turn + right / 80, tilt: clamp(this.angle.tilt + down / 160, -1.6, 1.4) });
    else this.camera.pan = this.camera.pan.map((value, axis) => value - [right, down][axis] / this.camera.scale);
    this.camera.cut();
  }

  draw(moment) {
    const surface = penOf(this.canvas);
    const { width, height } = surface;
    const { scene } = moment;
    const hasVideo = moment.isClip ? Boolean(moment.picture) : Boolean(scene.video) && this.shows.video;
    this.canTurn = scene.kind === "points" && !scene.flat;
    this.canDrag = this.canTurn || (scene.kind !== "curves" && !this.camera.follows && this.camera.zoom > 1);
    this.canvas.classList.toggle("turns", this.canDrag);
    let region = [0, 0, width, height];
    if (hasVideo && !scene.overlay && scene.kind !== "pictures") {
      const isWide = width > 1.4 * height;
      inRegion(surface, isWide ? [0, 0, 0.45 * width, height] : [0, 0, width, 0.58 * height], (part) => drawVideoAlone(part, moment, new Camera()));
      region = isWide ? [0.45 * width, 0, 0.55 * width, height] : [0, 0.58 * height, width, 0.42 * height];
    }
    inRegion(surface, region, (part) => {
      if (scene.kind === "curves") drawCurves(part, moment, this.firstLane);
      else if (scene.kind === "pictures") drawVideoAlone(part, moment, this.camera);
      else this.drawPoints(part, moment, hasVideo && scene.overlay);
    });
    return surface;
  }

  drawPoints(surface, moment, isOverVideo) {
    const { scene, values, picture, isClip } = moment;
    const { width, height, ink } = surface;
    const [size, isLarge] = [largestBody(scene), width > 300];
    const project = projection(scene, moment.turn ?? scene.turn, this.angle);
    const now = values ? scene.names.map((_, index) => project(pointOf(values, index))) : [];
    const extent = boxOf([...(moment.extent ?? cornersOf(scene.low, scene.high)).map(project), ...(this.camera.follows ? now : [])]);
    const whole = isOverVideo ? picture?.sheet.box ?? [0, 0, ...scene.video.size] : padded(extent, size * (isClip ? 0.1 : 0.14));
    const followed = boxOfBodies(moment, project, isOverVideo ? 0.75 : isClip ? 0.6 : 0.8);
    const held = boxOf(now) && padded(boxOf(now), isOverVideo ? 0 : 0.1 * size);
    const largestScale = isOverVideo ? Infinity : Math.min(width, height) / (0.85 * size);
    const place = this.camera.aim(surface, moment.seconds, whole, { followed, held, largestScale });
    const at = (point) => place(project(point));

    if (isOverVideo) drawVideo(surface, moment, place);
    else if (!isClip || scene.floor === null) drawGround(surface, scene, place, at, values);
    if (isOverVideo && !this.shows.points) return;
    const colourOf = (index) => (scene.bodies.length > 1 || isOverVideo || !moment.colour ? bodyColour(index) : moment.colour);
    const named = [
      ...drawArena(surface, scene, at, isLarge ? 6 : 4),
      ...scene.bodies.flatMap((body, index) => drawBody(surface, moment, body, at, place.scale, { colour: colourOf(index), isOverVideo })),
    ];
    const seen = now.filter(Boolean).length;
    if (values && named.length === scene.arena.length) plate(surface, "Not tracked", [width / 2, height / 2]);
    else if (isLarge && named.some((each) => each.isScattered)) plate(surface, "The points are too far apart: the tracker slipped here", [width / 2, height - 20]);
    else if (values && seen < now.length && !isClip) plate(surface, `${now.length - seen} of ${now.length} points missing`, [width / 2, height - 20]);
    if (isLarge && scene.bodies.length > 1) drawLegend(surface, scene.bodies);
    if (!isClip && scene.flat) drawInset(surface, moment, whole, place.view, colourOf);
    const distance = ({ at: [x, y] }) => Math.hypot(x + surface.left - this.pointer[0], y + surface.top - this.pointer[1]);
    const nearest = this.pointer && named.filter((each) => distance(each) < 14).sort((a, b) => distance(a) - distance(b))[0];
    this.canvas.dataset.point = nearest?.name ?? "";
    if (!nearest) return;
    disc(surface.pen, nearest.at, 3.5, ink("ink"));
    plate(surface, spaced(nearest.name), [nearest.at[0], nearest.at[1] - 20], ink("ink"));
  }
}

function drawVideoAlone(surface, moment, camera) {
  drawVideo(surface, moment, camera.aim(surface, NaN, [0, 0, ...moment.scene.video.size]));
}

function drawVideo(surface, { picture }, place) {
  const { pen, width, height } = surface;
  Object.assign(pen, { fillStyle: SCREEN_COLOUR }).fillRect(0, 0, width, height);
  if (!picture || picture.sheet.absent.includes(picture.index)) return plate(surface, picture ? "No video here" : "Loading…", [width / 2, height / 2 - 26]);
  drawPicture(pen, picture, place(picture.sheet.box), place(picture.sheet.box.slice(2)));
}

function drawLegend(surface, bodies) {
  bodies.slice(0, 8).reverse().forEach(({ name }, row, shown) => {
    plate(surface, `● ${spaced(name) || "other"}`, [0, surface.height - 20 - 22 * row], bodyColour(shown.length - 1 - row));
  });
}

// A small map of the whole area, while the view holds little of it.
function drawInset(surface, { scene, values }, whole, view, colourOf) {
  const { pen, width, height, ink } = surface;
  const shares = [0, 1].map((axis) => (view[axis + 2] - view[axis]) / (whole[axis + 2] - whole[axis]));
  if (Math.min(...shares) > 0.8) return;
  const scale = Math.min(96, height / 4) / Math.max(whole[2] - whole[0], whole[3] - whole[1]);
  const [wide, tall] = [0, 1].map((axis) => scale * (whole[axis + 2] - whole[axis]));
  const at = (point) => point && [scale * (point[0] - whole[0]), scale * (point[1] - whole[1])];
  inRegion(surface, [width - wide - 12, height - tall - 12, wide, tall], (part) => {
    Object.assign(pen, { fillStyle: ink("panel"), strokeStyle: ink("bone"), lineWidth: 1, globalAlpha: 0.9 }).fillRect(0, 0, wide, tall);
    pen.strokeRect(0.5, 0.5, wide - 1, tall - 1);
    Object.assign(pen, { fillStyle: ink("bone"), globalAlpha: 0.3 }).fillRect(...at(view), scale * (view[2] - view[0]), scale * (view[3] - view[1]));
    pen.globalAlpha = 1;
    drawArena(part, scene, at, 2.5);
    scene.bodies.forEach(({ points }, body) => points.forEach((index) => values && pointOf(values, index) && disc(pen, at(pointOf(values, index)), 1.3, colourOf(body))));
  });
}
