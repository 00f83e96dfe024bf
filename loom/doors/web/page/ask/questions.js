// What the builder asks the owner, each with a place to reply.
import { get } from "../api.js";
import { button, el, fill } from "../dom.js";
import { draftOf, keepDraft, remembering } from "../drafts.js";
import { rendered } from "../notes/markdown.js";

const draftFor = (id) => `reply to ${id}`;

export class Questions {
  #forms = new Map();

  constructor(root, say) {
    Object.assign(this, { root, say, list: root.querySelector("ul") });
  }

  async refresh() {
    const found = await get("questions").catch(() => null); // the conversation's own request fails alike
    if (!found) return;
    const open = new Set(found.questions.map(({ id }) => id));
    for (const { id, question } of found.questions) {
      const version = `${id} ${question}`;
      if (this.#forms.get(id)?.version === version) continue;
      this.#forms.get(id)?.node.remove();
      this.#forms.set(id, { version, node: this.list.insertBefore(this.#form(id, question), this.list.firstChild) });
    }
    for (const [id, form] of this.#forms) if (!open.has(id)) this.#close(id, form);
    fill(this.root.querySelector("summary"), open.size === 1 ? "Loom has a question for you" : `Loom has ${open.size || "no more"} questions for you`);
    this.root.hidden = !this.#forms.size;
  }

  /** Words that were typed for a question that has closed elsewhere stay, to be copied. */
  #close(id, form) {
    if (draftOf(draftFor(id))) {
      form.version = null;
      fill(form.node.querySelector(".actions"), el("small", "This question has been closed."));
    } else {
      form.node.remove();
      this.#forms.delete(id);
    }
  }

  #form(id, question) {
    const draft = draftFor(id), field = remembering(draft, el("textarea", { rows: 2, dir: "auto", "aria-label": "Your reply" }));
    const reply = async () => {
      if (!field.value.trim()) return field.focus();
      if (await this.say(`/answer ${id} ${field.value.trim()}`, { draft })) keepDraft(draft, (field.value = ""));
    };
    return el("li", rendered(question), field,
      el("div.actions", button(".primary", "Reply", reply), button(".quiet", "Skip", () => this.say(`/skip ${id}`))));
  }
}
