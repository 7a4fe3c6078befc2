// Guided capture: ask the server about each frame, show what it says, and keep a good one.
import { Failure, request } from "./server.js";

const SENT_SIDE = 1280; // px; the photo that is kept has all the camera's
const LEAST_PAUSE = 150; // ms from one question to the next
const PAUSE_AFTER_FAILURE = 2000;
const HOLD = 700; // ms after the first good frame, in which a better one may come

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Guide {
  constructor(camera) {
    this.camera = camera;
    this.advice = camera.view.querySelector(".advice");
    this.boxes = camera.view.querySelector(".noses");
  }

  /** The best frame, once one is good; nothing if `signal` ends it first. */
  async goodFrame(signal) {
    let best, deadline;
    this.#show({ advice: "Looking for a dog's nose…" });
    while (!signal.aborted) {
      if (best && performance.now() > deadline) return best.frame;
      const paced = pause(LEAST_PAUSE);
      if (!document.hidden && this.camera.video.videoWidth) {
        const frame = this.camera.frame();
        const said = await this.#ask(frame, signal);
        if (signal.aborted) break;
        this.#show(said);
        if (said.failed) await pause(PAUSE_AFTER_FAILURE);
        if (said.ready && !(best?.quality > said.quality)) best = { frame, quality: said.quality };
        if (best) deadline ??= performance.now() + HOLD;
      }
      await paced;
    }
  }

  async #ask(frame, signal) {
    const scale = Math.min(1, SENT_SIDE / Math.max(frame.width, frame.height));
    const small = new OffscreenCanvas(Math.round(frame.width * scale), Math.round(frame.height * scale));
    const pen = Object.assign(small.getContext("2d"), { imageSmoothingQuality: "high" });
    pen.drawImage(frame, 0, 0, small.width, small.height);
    const body = await small.convertToBlob({ type: "image/jpeg", quality: 0.9 });
    try {
      const said = await request("camera/advice", { method: "POST", body, signal });
      if (said.advice) return said;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
    return { advice: "No advice just now. You can still take the photo yourself.", failed: true };
  }

  #show({ advice, boxes = [], ready = false }) {
    if (this.advice.textContent !== advice) this.advice.textContent = advice; // it is read aloud
    this.camera.view.classList.toggle("ready", ready);
    const outlines = boxes.map(([left, top, right, bottom]) => {
      const outline = document.createElement("div");
      const gaps = [top, 1 - right, 1 - bottom, left];
      outline.style.inset = gaps.map((share) => `${100 * share}%`).join(" ");
      return outline;
    });
    this.boxes.replaceChildren(...outlines);
  }
}
