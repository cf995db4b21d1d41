// Drawing helpers that all the viewer's parts, the report and the studio share.

const SHEET_COLUMNS = 8; // as in playback.py
const GROUP_COLOURS = ["#3b7ddd", "#ee7733", "#17a589", "#d6457f", "#8a63d2", "#c9a011", "#2bb3d9", "#7da83a", "#a9684a", "#e0524d"];

export const groupColour = (index) => GROUP_COLOURS[index] ?? `hsl(${(index * 137.5) % 360} 50% ${42 + 9 * (index % 3)}%)`;
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const median = (values) => Float64Array.from(values).sort()[values.length >> 1];
// A channel or point as prose. A slash outside a unit parts a body from its point.
export const spaced = (name) => name.replace(/ *\(.*\/.*\)$/, "").replaceAll("_", " ").replace("/", " · ");

export function bytesOf(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

// A cleared context that counts in CSS pixels, the canvas's size, and its theme's colours.
export function penOf(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  Object.assign(pen, { lineCap: "round", lineJoin: "round", globalAlpha: 1 });
  const style = getComputedStyle(canvas);
  return { pen, width, height, ink: (name) => style.getPropertyValue(`--${name}`) };
}

// Calls `draw` with the surface of a rectangle, outside which nothing is painted.
export function inRegion(surface, [left, top, width, height], draw) {
  const { pen } = surface;
  pen.save();
  pen.translate(left, top);
  pen.beginPath();
  pen.rect(0, 0, width, height);
  pen.clip();
  draw({ ...surface, left, top, width, height });
  pen.restore();
}

// A line through points. It is broken at each point that is null.
export function stroke(pen, points, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.beginPath();
  points.forEach((point, i) => point && (points[i - 1] ? pen.lineTo(...point) : pen.moveTo(...point)));
  pen.stroke();
}

export function disc(pen, centre, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(...centre, radius, 0, 2 * Math.PI);
  pen.fill();
}

// Diagonal stripes, which everywhere mean that data are missing.
export function hatch(surface, [left, top, width, height], colour) {
  inRegion(surface, [left, top, width, height], ({ pen }) => {
    Object.assign(pen, { strokeStyle: colour, lineWidth: 1, globalAlpha: 0.55 });
    pen.beginPath();
    for (let x = -height - ((left - height) % 7) - 7; x < width; x += 7) {
      pen.moveTo(x, height);
      pen.lineTo(x + height, 0);
    }
    pen.stroke();
  });
}

// Text on a small plate, centred at a point but kept on the surface.
export function plate({ pen, width, height, ink }, text, [x, y], colour = ink("soft")) {
  Object.assign(pen, { font: `500 11.5px ${ink("font")}`, textAlign: "center", globalAlpha: 0.92, fillStyle: ink("panel") });
  const half = Math.min(pen.measureText(text).width / 2 + 7, width / 2);
  [x, y] = [clamp(x, half, width - half), clamp(y, 11, height - 11)];
  pen.beginPath();
  pen.roundRect(x - half, y - 10, 2 * half, 20, 6);
  pen.fill();
  Object.assign(pen, { globalAlpha: 1, fillStyle: colour }).fillText(text, x, y + 4, 2 * half - 8);
  pen.textAlign = "start";
}

export function shortened(pen, text, room) {
  const width = pen.measureText(text).width;
  const letters = Math.floor((text.length * (room - 10)) / width);
  return width <= room ? text : letters > 1 ? `${text.slice(0, letters)}…` : "";
}

// Decodes a sheet of pictures from the server.
export async function sheetOf({ jpeg, ...sheet }) {
  return { ...sheet, image: await createImageBitmap(new Blob([bytesOf(jpeg)], { type: "image/jpeg" })) };
}

// Draws one picture of a sheet between two corners.
export function drawPicture(pen, { sheet: { image, count }, index }, [left, top], [right, bottom]) {
  const [width, height] = [image.width / SHEET_COLUMNS, image.height / Math.ceil(count / SHEET_COLUMNS)];
  const [x, y] = [width * (index % SHEET_COLUMNS), height * Math.floor(index / SHEET_COLUMNS)];
  pen.drawImage(image, x + 0.5, y + 0.5, width - 1, height - 1, left, top, right - left, bottom - top);
}
