// What is typed in a <form data-draft="key"> stays in this tab until it is saved or discarded.
//
// A draft holds each changed field with the value that it replaced. That goes to the server too,
// which thereby sees a clash with a colleague's edit however often the page was loaded between.
import { boxesOf } from "./file-box.js";
import { kept } from "./server.js";

let leavingOnPurpose = false;

const forms = () => [...document.querySelectorAll("form[data-draft]")];
const keyOf = (form) => `draft:${form.dataset.draft}`;
const fieldsOf = (form) => [...form.elements].filter((field) => "was" in field.dataset);
const wasOf = (field) => JSON.parse(field.dataset.was);
// Browsers take line breaks out of a one-line field, and that is no edit.
const asShown = (field, text) => text.replace(/\r\n?|\n/g, field.type === "textarea" ? "\n" : "");
const isChanged = (field) => field.value !== asShown(field, wasOf(field));
const isUnsaved = (form) => fieldsOf(form).some(isChanged) || form.querySelector("file-box.filled");

/** `{name: {value, was}}` for each field that the visitor has changed. */
export function changesIn(form) {
  const changed = fieldsOf(form).filter(isChanged);
  return Object.fromEntries(changed.map((f) => [f.name, { value: f.value, was: wasOf(f) }]));
}

export function dropDraft(form) {
  kept.drop(keyOf(form));
  for (const box of boxesOf(form)) box.forget();
}

/** Load a page without asking: the drafts on this one are kept. */
export function go(address) {
  leavingOnPurpose = true;
  if (new URL(address, document.baseURI).href === location.href) location.reload();
  else location.assign(address);
}

function note(form) {
  kept.set(keyOf(form), changesIn(form));
  form.classList.toggle("unsaved", Boolean(isUnsaved(form)));
}

for (const form of forms()) {
  const draft = kept.get(keyOf(form)) ?? {};
  for (const field of fieldsOf(form)) {
    const typed = draft[field.name];
    if (typed && typed.value !== field.value) {
      field.value = typed.value;
      field.dataset.was = JSON.stringify(typed.was);
      field.closest("details")?.setAttribute("open", "");
    }
  }
  note(form);
  for (const name of ["input", "files"]) form.addEventListener(name, () => note(form));
  form.querySelector("[data-discard]")?.addEventListener("click", () => {
    if (!confirm("Discard what has not been saved?")) return;
    dropDraft(form);
    go(location.href);
  });
}

addEventListener("beforeunload", (event) => {
  if (!leavingOnPurpose && forms().some(isUnsaved)) event.preventDefault();
});
