// The browser's camera. Its pictures go to the local server, one at a time, for their landmarks.

import { RETRY_MILLISECONDS, request } from "./server.js";
import { disc, penOf, stroke } from "./viewer.js";

const LONGEST_SIDE = 640; // pixels; MediaPipe works on far fewer
const CAUSES = {
  NotAllowedError: "The camera was refused. Allow it with the camera icon in the address bar, or in the system’s privacy settings, and try again.",
  NotFoundError: "No camera was found. Connect one and try again.",
  NotReadableError: "The camera is in use, or does not work. Close other programs that use it, and try again.",
};

export class Camera {
  constructor(video, canvas, onProblem) {
    Object.assign(this, { video, canvas, onProblem, stream: null });
  }

  async start() {
    this.stop();
    try {
      this.stream = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: LONGEST_SIDE }, frameRate: { ideal: 30 } } });
      this.video.srcObject = this.stream;
      await this.video.play();
    } catch (error) {
      this.stop();
      throw new Error(CAUSES[error.name] ?? `The camera did not start (${error.message}). Check it, and try again.`);
    }
    this.stream.getVideoTracks()[0].onended = () => this.onProblem("The camera was disconnected. Connect it, and try again.");
  }

  stop() {
    this.stream?.getTracks().forEach((track) => track.stop());
    this.stream = null;
    this.draw(null);
  }

  // The next picture is taken when the last is answered, so a slow computer skips some and never lags.
  async send() {
    const { stream, video } = this;
    const picture = document.createElement("canvas");
    const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
    [picture.width, picture.height] = [video.videoWidth, video.videoHeight].map((side) => Math.round(side * scale));
    const pen = picture.getContext("2d", { willReadFrequently: true });
    while (this.stream === stream) {
      const taken = Date.now() / 1000;
      pen.drawImage(video, 0, 0, picture.width, picture.height);
      // toBlob would wait for an idle moment, which a hidden tab seldom gets.
      const jpeg = Uint8Array.from(atob(picture.toDataURL("image/jpeg", 0.85).split(",")[1]), (letter) => letter.charCodeAt(0));
      try {
        await request("picture", new Blob([new Float64Array([taken]), jpeg]));
      } catch (error) {
        if (!error.isLost) return this.onProblem(error.message);
        await new Promise((go) => setTimeout(go, RETRY_MILLISECONDS));
      }
    }
  }

  // `points` are in picture heights, or null where unseen. The picture is shown as in a mirror.
  draw(points, bodies, colour) {
    const { pen, width, height } = penOf(this.canvas);
    if (!points) return;
    const aspect = this.video.videoWidth / this.video.videoHeight;
    const scale = Math.min(height, width / aspect);
    const shown = points.map((point) => point && [(width + scale * aspect) / 2 - scale * point[0], (height - scale) / 2 + scale * point[1]]);
    const bones = bodies.flatMap((body) => body.bones.map((bone) => bone.map((joint) => shown[body.points[joint]])));
    for (const [ink, weight] of [["#0008", 6], [colour, 3.5]]) for (const bone of bones) stroke(pen, bone, ink, weight);
    for (const point of shown) if (point) disc(pen, point, 3, "#fff");
  }
}
