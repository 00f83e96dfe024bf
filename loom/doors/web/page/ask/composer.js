// The box: typed words, and files that are picked, dropped or pasted.
import { addressOf, here, visit } from "../address.js";
import { button, el, fill, icon, toast } from "../dom.js";
import { keepDraft, remembering } from "../drafts.js";
import { token } from "../token.js";

export const IN_BOX = "message"; // the name of its draft
const MOST_BYTES = 49_000_000; // the server takes 50 MB, with the words and the form's own lines
const HOLD_MS = 800;
const isTouch = matchMedia("(pointer: coarse)");

/** What tells a file from another, also after a reload. */
export const labelOf = (file) => `${file.size} ${file.name}`;

export class Composer {
  #files = [];
  #isWorking = false;

  constructor(root, { send, stop }) {
    this.send = send;
    this.box = remembering(IN_BOX, el("textarea", { rows: 1, dir: "auto", "aria-label": "Message", placeholder: "Ask, or tell Loom…" }));
    this.picker = el("input", { type: "file", multiple: "", hidden: "" });
    this.chosen = el("ul.chosen");
    this.action = button(".primary", "Send", () => (this.#isWorking ? stop() : this.#submit()));
    const pick = button(".quiet.pick", icon("clip"), () => this.picker.click());
    pick.ariaLabel = pick.title = "Add a file";
    fill(root, this.chosen, el("div", pick, this.box, this.action), this.picker);
    this.#listen();
  }

  /** On a phone, the keyboard would cover the conversation. */
  focus() {
    this.#fit();
    if (!isTouch.matches) this.box.focus();
  }

  showWorking(isWorking) {
    if (isWorking === this.#isWorking) return;
    this.#isWorking = isWorking;
    fill(this.action, isWorking ? "Stop" : "Send").classList.toggle("primary", !isWorking);
    this.action.disabled = !isWorking && Boolean(this.box.value); // a tap that was meant for Stop must not send a draft
    setTimeout(() => (this.action.disabled = false), HOLD_MS);
  }

  hasFiles(labels) {
    return labels.every((label) => this.#files.map(labelOf).includes(label));
  }

  giveBack(text) {
    if (!this.#startsWith(text)) this.#put([text, this.box.value].filter(Boolean).join("\n"));
  }

  /** The message has arrived after all. */
  takeBack({ text, labels }) {
    if (text && this.#startsWith(text)) this.#put(this.box.value.slice(text.length + 1));
    this.#choose(this.#files.filter((file) => !labels.includes(labelOf(file))));
  }

  #startsWith(text) {
    return `${this.box.value}\n`.startsWith(`${text}\n`);
  }

  #listen() {
    this.box.addEventListener("input", () => this.#fit());
    this.box.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || isTouch.matches) return;
      event.preventDefault();
      if (!this.#isWorking) this.#submit();
    };
    this.picker.onchange = () => {
      this.#add(this.picker.files);
      this.picker.value = "";
    };
    addEventListener("paste", (event) => {
      const { files, types } = event.clipboardData;
      // Office programs put a picture of the copied text beside it.
      const isText = types.includes("text/plain") && types.includes("text/html");
      if (!files.length || isText || here().view !== "ask") return;
      event.preventDefault();
      this.#add(files);
    });
    addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
    addEventListener("drop", (event) => {
      if (!event.dataTransfer.files.length) return;
      event.preventDefault(); // or the browser would leave the page for the file
      if (!token()) return;
      visit(addressOf("ask"));
      this.#add(event.dataTransfer.files);
    });
  }

  #add(files) {
    const all = [...this.#files, ...files];
    if (all.reduce((bytes, file) => bytes + file.size, 0) > MOST_BYTES) toast("A message can carry 49 MB. Put larger files in your vault's drop folder.");
    else if (all.some((file) => !file.size)) toast("An empty file or a folder cannot be sent.");
    else this.#choose(all);
  }

  #choose(files) {
    this.#files = files;
    fill(this.chosen, files.map((file) => {
      const remove = button("", [el("span.clip", file.name), "×"], () => this.#choose(this.#files.filter((each) => each !== file)));
      remove.ariaLabel = `Take out ${file.name}`;
      return el("li", remove);
    }));
  }

  async #submit() {
    const text = this.box.value.trim(), files = this.#files;
    if (!text && !files.length) return;
    const sending = this.send(text, { files, draft: IN_BOX });
    this.#put("");
    this.#choose([]);
    if (await sending) return;
    this.giveBack(text);
    this.#choose([...files, ...this.#files]);
  }

  #put(text) {
    this.box.value = text;
    keepDraft(IN_BOX, text);
    this.#fit();
  }

  #fit() {
    this.box.style.height = "auto";
    this.box.style.height = `${this.box.scrollHeight + 2}px`;
  }
}
