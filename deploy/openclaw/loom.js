// Loom's schema routes. Each call takes the signal that ends the wait for it.

import { request } from "node:http";
import { json } from "node:stream/consumers";

const FALLBACK_SET = "general";
const ASKED_WAIT_MS = 30_000;

/** For what a person or a model asked for, and so waits for. */
export const patiently = (signal) => AbortSignal.any([AbortSignal.timeout(ASKED_WAIT_MS), ...(signal ? [signal] : [])]);

export class LoomError extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

export class Loom {
  #token;

  constructor(settings) {
    this.url = settings.loomBaseUrl || "http://127.0.0.1:8666";
    this.session = settings.sessionId || "openclaw";
    this.pinnedSet = settings.schemaId;
    this.template = settings.schemaTemplate;
    this.every = settings.buildEveryNTurns;
    this.#token = settings.token?.trim() ?? "";
  }

  /** Makes the set if it is new, and gives its name. */
  async open(signal) {
    return (await this.#call("/api/sessions", await this.#session(signal), signal)).set;
  }

  /** Nothing is cached, so a set that the owner makes private is gone from the next prompt. */
  async recall(signal) {
    const recallOf = (set) => this.#call(`/api/schemas/recall-all?${new URLSearchParams({ set })}`, undefined, signal);
    try {
      const recalled = await recallOf(this.pinnedSet ?? "");
      return recalled.set ? recalled : await recallOf(FALLBACK_SET);
    } catch (error) {
      if (error.code === "not_found") return { text: "" };
      throw error;
    }
  }

  /** Stores a turn or, given none, queues a fill from those that are stored. */
  async build(turn, signal) {
    return this.#call("/api/build", { ...(await this.#session(signal)), ...turn }, signal);
  }

  tool(name, args, signal) {
    return this.#call(`/api/tools/${name}`, args, signal);
  }

  /** Like `tool`, on the set in use unless another is named. */
  async toolOnSet(name, args, signal) {
    return this.tool(name, { ...args, set: args.set || (await this.#setInUse(signal)) }, signal);
  }

  async #setInUse(signal) {
    const { set } = await this.#session(signal);
    const { sets } = await this.tool("loom_schemas", { operation: "list" }, signal);
    return sets.some((each) => each.set === set) ? set : this.open(signal); // a read-only Loom opens no session
  }

  async #session(signal) {
    const set = this.pinnedSet || (await this.#call("/api/schemas/recall-all", undefined, signal)).set || FALLBACK_SET;
    return { session: this.session, set, template: this.template, every: this.every };
  }

  async #call(path, body, signal) {
    if (!/^[ -~]+$/.test(this.#token)) {
      throw new LoomError("The plugin has no usable token. `loom serve token --plugin` prints it.", "token");
    }
    const { status, reply } = await this.#exchange(path, body, signal).catch(() => {
      const advice = "Start it with `loom start`, and check loomBaseUrl.";
      throw new LoomError(`Loom does not answer at ${this.url}. ${advice}`, signal.aborted ? "slow" : "down");
    });
    if (status === 401) throw new LoomError("Loom refused the token. `loom serve token --plugin` prints it.", "token");
    if (status >= 300) throw new LoomError(reply?.error ?? `Loom answered with status ${status}.`, reply?.code);
    return reply;
  }

  // Not fetch, which OpenClaw may send through the user's proxy, token and all.
  async #exchange(path, body, signal) {
    const headers = { Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" };
    const options = { method: body ? "POST" : "GET", headers, signal, agent: false };
    const response = await new Promise((resolve, reject) => {
      request(new URL(path, this.url), options, resolve).on("error", reject).end(JSON.stringify(body));
    });
    return { status: response.statusCode, reply: await json(response) };
  }
}
