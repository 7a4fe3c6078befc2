// What the visitor has said of a photo: which pet in it is meant, and its species.
//
// It stays in this tab under the upload's name, so it follows the photo from page to page.
import { kept } from "./server.js";

/** The upload's name as the server takes it; see hints.py. */
export function withHint(upload) {
  const hint = kept.get(`hint:${upload}`);
  return hint ? `${upload}:${new URLSearchParams(hint)}` : upload;
}

export const dropHint = (upload) => kept.drop(`hint:${upload}`);

document.addEventListener("click", ({ target }) => {
  const said = target.closest("[data-hint]")?.dataset.hint;
  if (!said) return;
  const { uploads, ...hint } = JSON.parse(said);
  for (const upload of uploads) kept.set(`hint:${upload}`, { ...kept.get(`hint:${upload}`), ...hint });
  document.querySelector("file-box").dispatchEvent(new Event("files", { bubbles: true }));
});
