// Keep a Gradio panel's answer true to the photos in the page's boxes.
//
// Each question is numbered, and only the answer that bears the latest number is shown.
import { uploadsOf } from "./file-box.js";
import { showWhatWasSaid } from "./forms.js";
import { Failure, notice } from "./server.js";

/** `send` fires the Gradio event that brings an answer, and `watch` tells when one has come. */
export function answerPhotos(panel, send, watch) {
  const status = Object.assign(document.createElement("div"), { id: "asking", className: "petid" });
  panel.closest(".block").before(status);
  let turn = 0;
  let answered = 0;
  let choice = {};

  async function ask(chosen = {}, samePhotos = false) {
    const own = ++turn;
    choice = chosen;
    if (!samePhotos) panel.classList.remove("current");
    const boxes = document.querySelectorAll("file-box");
    const waiting = chosen.sample || [...boxes].some((box) => box.count);
    status.replaceChildren(waiting && !samePhotos ? notice("neutral", "Looking…") : "");
    try {
      const uploads = await uploadsOf(boxes);
      if (own === turn) send({ turn, uploads, ...choice });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (own !== turn) return;
      const again = Object.assign(document.createElement("button"), { textContent: "Try again" });
      again.className = "button";
      again.onclick = () => ask(chosen, samePhotos);
      status.replaceChildren(notice("bad", error.message), again);
    }
  }

  watch("value", () => {
    const current = Number(panel.querySelector("[data-turn]")?.dataset.turn) === turn;
    panel.classList.toggle("current", current);
    if (current) {
      answered = turn;
      status.replaceChildren();
      const news = [...panel.querySelectorAll("[data-reveal]")].pop();
      news?.focus({ preventScroll: true });
      news?.scrollIntoView({ block: "nearest" });
    } else if (answered === turn) {
      ask(choice); // a slow answer to an earlier question has overwritten the right one
    }
  });
  panel.addEventListener("click", ({ target }) => {
    if (target.dataset.show) ask(JSON.parse(target.dataset.show), "samePhotos" in target.dataset);
  });
  document.addEventListener("files", () => ask());
  document.title = `${document.querySelector(".masthead [aria-current]").textContent} · petid`;
  showWhatWasSaid();
  ask();
}
