// The camera of a file box. It is never mirrored: a mirrored nose is another nose.
import { Guide } from "./guide.js";

export class Camera {
  #stream;
  #opening = new AbortController(); // aborted when the camera closes

  constructor(view) {
    this.view = view;
    this.video = view.querySelector("video");
  }

  /** Where the view has a place for advice, `take` is called with the first good frame. */
  async open(take) {
    const video = { facingMode: "environment", width: { ideal: 1920 } };
    this.close();
    const { signal } = (this.#opening = new AbortController());
    const stream = await navigator.mediaDevices.getUserMedia({ video });
    if (signal.aborted) return stop(stream); // it was asked for twice
    this.video.srcObject = this.#stream = stream;
    await this.video.play();
    this.view.hidden = false;
    this.view.scrollIntoView({ block: "nearest" });
    if (this.view.querySelector(".advice")) {
      new Guide(this).goodFrame(signal).then((frame) => frame && take(frame));
    }
  }

  close() {
    this.#opening.abort();
    stop(this.#stream);
    this.view.hidden = true;
  }

  /** What the camera sees now, on a canvas. */
  frame() {
    const canvas = new OffscreenCanvas(this.video.videoWidth, this.video.videoHeight);
    canvas.getContext("2d").drawImage(this.video, 0, 0);
    return canvas;
  }
}

function stop(stream) {
  stream?.getTracks().forEach((track) => track.stop());
}

export async function photoOf(frame) {
  const picture = await frame.convertToBlob({ type: "image/jpeg", quality: 0.95 });
  const moment = new Date().toISOString().slice(0, 19).replace(/\D/g, "");
  return new File([picture], `camera-${moment}.jpg`);
}
