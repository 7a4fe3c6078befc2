// Send each <form method="post"> without leaving the page, so that a failure loses nothing.
// The server's reply is described in replies.py.
import { boxesOf, uploadsOf } from "./file-box.js";
import { changesIn, dropDraft, go } from "./drafts.js";
import { Failure, kept, notice, request } from "./server.js";

const POLL_MS = 500;
const PATIENCE = 20; // polls in a row that may fail before a job is given up for lost

async function contentsOf(form, button) {
  const body = new URLSearchParams(new FormData(form));
  for (const sent of Object.entries(JSON.parse(button?.dataset.sends ?? "{}"))) body.set(...sent);
  if (form.dataset.draft) body.set("changes", JSON.stringify(changesIn(form)));
  for (const [name, uploads] of Object.entries(await uploadsOf(boxesOf(form)))) {
    for (const upload of uploads) body.append(name, upload);
  }
  return body;
}

async function outcomeOf(reply, slot) {
  for (let failures = 0; reply.wait; ) {
    slot.innerHTML = reply.html;
    await new Promise((wake) => setTimeout(wake, POLL_MS));
    try {
      reply = await request(reply.wait);
      failures = 0;
    } catch (error) {
      if (++failures > PATIENCE) throw error;
    }
  }
  return reply;
}

function setBusy(form, busy) {
  form.ariaBusy = busy ? "true" : null;
  // What was typed now would be neither saved nor kept.
  for (const part of form.querySelectorAll("[data-draft] :is(label, file-box)")) part.inert = busy;
}

function follow(reply, form, slot) {
  if (reply.go) {
    kept.set("said", { text: reply.say, tone: reply.done ? "good" : "bad" });
    if (reply.done) dropDraft(form);
    scrollTo(0, 0); // or a reload would scroll past what is said
    go(reply.go);
    return;
  }
  slot.innerHTML = reply.html;
  if (reply.download) {
    Object.assign(document.createElement("a"), { href: reply.download, download: "" }).click();
  } else {
    slot.focus({ preventScroll: true });
    slot.scrollIntoView({ block: "nearest" });
  }
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy || (button?.dataset.ask && !confirm(button.dataset.ask))) return;
  const slot = form.querySelector("[data-reply]");
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action");
  let reply = {};
  setBusy(form, true);
  try {
    const body = await contentsOf(form, button);
    reply = await outcomeOf(await request(address, { method: "POST", body }), slot);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const outcome = form.dataset.draft ? "Not saved; the form is kept." : "Not done.";
    reply = { html: notice("bad", `${outcome} ${error.message}`).outerHTML };
  } finally {
    setBusy(form, Boolean(reply.go)); // nothing is sent twice while the next page loads
  }
  follow(reply, form, slot);
  form.dispatchEvent(new Event("replied"));
});

// A question is about the form as it stood.
for (const name of ["input", "files"]) {
  document.addEventListener(name, ({ target }) => {
    if (!target.closest("[data-reply]")) target.closest("form")?.querySelector("[data-reply]")?.replaceChildren();
  });
}

// What was said of the last pet is not about these photos.
document.addEventListener("files", () => document.querySelector("#said").replaceChildren());

document.addEventListener("click", (event) => {
  const { target } = event;
  // The second half of a double click could land on a button that has just appeared.
  if (event.detail > 1 && target.closest("form[method=post] button")) event.preventDefault();
  if ("cancel" in target.dataset) {
    const form = target.closest("form");
    form.querySelector("[data-reply]").replaceChildren();
    form.querySelector("button:not([type=button])").focus();
  }
  const keep = target.dataset.handTo;
  if (keep && !document.querySelector("file-box").handTo(keep)) event.preventDefault();
}, true);

// A page that Back brings out of the browser's memory would show the records as they were.
addEventListener("pageshow", (event) => event.persisted && go(location.href));

/** Show what the page before this one had to say. */
export function showWhatWasSaid() {
  const said = kept.get("said");
  kept.drop("said");
  if (!said?.text) return;
  document.querySelector("#said").replaceChildren(notice(said.tone, said.text));
}
