// The script of every page that Gradio does not serve.
import { uploadsOf } from "./file-box.js";
import { showWhatWasSaid } from "./forms.js";
import { Failure, notice, request } from "./server.js";

/** A function that fills `place` with a reply, unless a later call has overtaken it. */
function filler(place) {
  let turn = 0;
  return async (getReply) => {
    const own = ++turn;
    let html;
    try {
      ({ html } = await getReply());
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      html = notice("bad", error.message).outerHTML;
    }
    if (own === turn) place.innerHTML = html;
  };
}

// A search follows every change, and the address follows the search.
for (const form of document.querySelectorAll("form[data-results]")) {
  const fill = filler(document.getElementById(form.dataset.results));
  const search = (event) => {
    event.preventDefault();
    const address = `${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`;
    fill(async () => {
      const reply = request(address);
      history.replaceState(null, "", address);
      return reply;
    });
  };
  form.addEventListener("input", search);
  form.addEventListener("submit", search);
  const { value, defaultValue } = form.elements.search;
  if (value !== defaultValue) form.requestSubmit(); // typed before this script had loaded
}

// Show each photo's nose and faults before anything is saved.
for (const place of document.querySelectorAll("[data-crops]")) {
  const box = place.closest("form").querySelector("file-box");
  const fill = filler(place);
  const tips = place.innerHTML;
  const look = () => {
    place.replaceChildren(box.count ? notice("neutral", "Looking…") : "");
    fill(async () => {
      const { photos } = await uploadsOf([box]);
      const body = new URLSearchParams(photos.map((upload) => ["photos", upload]));
      return photos.length ? request("uploads/crops", { method: "POST", body }) : { html: tips };
    });
  };
  box.addEventListener("files", look);
  look();
}

// A file that is chosen is previewed at once.
for (const form of document.querySelectorAll("form[data-preview]")) {
  const preview = () => {
    if (form.ariaBusy) return form.addEventListener("replied", preview, { once: true });
    form.querySelector("[data-reply]").replaceChildren();
    if (form.querySelector("file-box").count) form.requestSubmit();
  };
  form.addEventListener("files", preview);
}

showWhatWasSaid();

delete document.documentElement.dataset.loading;
