// <file-box>: files that are chosen, dropped, pasted or taken with the camera.
//
// The browser holds them. The server's copies are a cache, which `uploads()` refills when a
// restart or the hourly sweep has emptied it. The box fires "files" at each change.
import { Camera, photoOf } from "./camera.js";
import { dropHint, withHint } from "./hints.js";
import { kept, notice, request } from "./server.js";

const MOST_TILES = 12;

class FileBox extends HTMLElement {
  #items = []; // { name, upload, file, tile }; after a reload there is no `file`
  #sending = Promise.resolve();
  #camera;

  connectedCallback() {
    if (this.#camera) return;
    this.#camera = new Camera(this.querySelector(".camera"));
    const picker = this.querySelector("input[type=file]");
    picker.addEventListener("change", () => {
      this.add([...picker.files]);
      picker.value = "";
    });
    this.addEventListener("dragover", (event) => event.preventDefault());
    for (const [name, source] of [["drop", "dataTransfer"], ["paste", "clipboardData"]]) {
      this.addEventListener(name, (event) => {
        event.preventDefault();
        this.add([...event[source].files]);
      });
    }
    const actions = {
      choose: () => picker.click(),
      clear: () => this.clear(),
      film: () => this.#film(),
      shoot: () => this.#shoot(),
      stop: () => this.#camera.close(),
    };
    this.addEventListener("click", (event) => actions[event.target.dataset.does]?.());
    this.#items = kept.get(this.#key) ?? [];
    this.#draw();
  }

  disconnectedCallback() {
    this.#camera.close();
  }

  get #key() {
    return `files:${this.dataset.keep}`;
  }

  get count() {
    return this.#items.length;
  }

  add(files) {
    if (!files.length) return;
    const added = files.map((file) => ({ name: file.name, file }));
    const single = !this.querySelector("input[type=file]").multiple;
    this.#change(single ? added.slice(0, 1) : [...this.#items, ...added]);
  }

  clear() {
    this.#change([]);
  }

  /** Be empty when the page is next loaded. The same photo may then be meant for another pet. */
  forget() {
    for (const item of this.#items) dropHint(item.upload);
    kept.drop(this.#key);
  }

  /** Move the files to the box that is kept under `keep`, on another page. */
  handTo(keep) {
    const waiting = kept.get(`files:${keep}`) ?? [];
    if (waiting.length && !confirm("That form holds other photos. Replace them with these?")) {
      return false;
    }
    kept.set(`files:${keep}`, kept.get(this.#key));
    kept.drop(this.#key);
    return true;
  }

  /** The server's names for the files, once it has them all. */
  uploads() {
    this.#sending = this.#sending.catch(() => {}).then(() => this.#send());
    return this.#sending;
  }

  async #send() {
    const sent = this.#items.filter((item) => item.upload);
    const body = JSON.stringify(sent.map((item) => item.upload));
    const headers = { "Content-Type": "application/json" };
    // Asked even of an empty box: Gradio reloads the page if it is the one to find the server gone.
    const missing = await request("uploads/missing", { method: "POST", body, headers });
    for (const item of sent) if (missing.includes(item.upload)) item.upload = "";
    const lost = this.#items.filter((item) => !item.upload && !item.file);
    if (lost.length) {
      this.#items = this.#items.filter((item) => !lost.includes(item));
      const names = lost.map((item) => item.name).join(", ");
      this.#say(notice("unsure", `No longer here, as uploads expire: ${names}. Add it again.`));
    }
    let changed = lost.length > 0;
    try {
      for (let item; (item = this.#items.find((each) => !each.upload)); changed = true) {
        const form = new FormData();
        form.append("files", item.file);
        const [path] = await request("gradio_api/upload", { method: "POST", body: form });
        item.upload = path.split(/[/\\]/).slice(-2).join("/");
      }
    } finally {
      this.#items = [...new Map(this.#items.map((item) => [item.upload || item, item])).values()];
      if (changed) this.#draw();
    }
    return this.#items.map((item) => item.upload);
  }

  #change(items) {
    for (const item of this.#items) if (!items.includes(item)) dropHint(item.upload);
    this.#items = items;
    this.#say();
    this.#draw();
    this.dispatchEvent(new Event("files", { bubbles: true }));
  }

  #say(...lines) {
    this.querySelector("[data-said]").replaceChildren(...lines);
  }

  #draw() {
    const sent = this.#items.filter((item) => item.upload);
    kept.set(this.#key, sent.map(({ name, upload }) => ({ name, upload })));
    const list = this.querySelector("ul");
    list.replaceChildren(...this.#items.slice(0, MOST_TILES).map((item) => this.#tile(item)));
    if (this.count > MOST_TILES) {
      const textContent = `and ${this.count - MOST_TILES} more`;
      list.append(Object.assign(document.createElement("li"), { textContent }));
    }
    this.classList.toggle("filled", this.count > 0);
  }

  /** Made once, so that its picture is fetched once. */
  #tile(item) {
    item.tile ??= this.#newTile(item);
    const picture = item.tile.querySelector("img:not([src])");
    if (picture && item.upload) {
      picture.src = `uploads/${item.upload.split("/").map(encodeURIComponent).join("/")}`;
    }
    return item.tile;
  }

  #newTile(item) {
    const tile = document.createElement("li");
    const picture = Object.assign(new Image(), { alt: "" });
    picture.onerror = () => picture.remove();
    const name = Object.assign(document.createElement("span"), { textContent: item.name });
    const remove = Object.assign(document.createElement("button"), { type: "button", textContent: "×" });
    remove.ariaLabel = `Take out ${item.name}`;
    remove.onclick = () => {
      this.#change(this.#items.filter((each) => each !== item));
      this.querySelector("[data-does=choose]").focus();
    };
    tile.append(picture, name, remove);
    return tile;
  }

  async #film() {
    try {
      await this.#camera.open((frame) => this.#shoot(frame));
      this.querySelector("[data-does=shoot]").focus({ preventScroll: true });
    } catch {
      this.#say(notice("bad", "The camera did not open. Allow it in the browser, or choose a file."));
    }
  }

  async #shoot(frame = this.#camera.frame()) {
    this.#camera.close();
    this.add([await photoOf(frame)]);
    this.querySelector("[data-does=film]").focus();
  }
}

customElements.define("file-box", FileBox);

// A file that misses its box would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}

/** The boxes whose files a form sends: its own or, with data-with-files, the whole page's. */
export const boxesOf = (form) =>
  ("withFiles" in form.dataset ? document : form).querySelectorAll("file-box");

/** Each box's uploads, under its name. */
export async function uploadsOf(boxes) {
  const named = [...boxes].map(async (box) => [
    box.getAttribute("name"),
    (await box.uploads()).map(withHint),
  ]);
  return Object.fromEntries(await Promise.all(named));
}
