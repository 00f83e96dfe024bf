// Turns that Loom has not taken yet, one file each. OpenClaw does not offer a committed turn again.

import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const digest = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 32);

export class Outbox {
  constructor(folder, loom) {
    this.folder = folder;
    this.loom = loom;
  }

  /** Gives false if the turn waits already. */
  add(turn) {
    const [waiting, ending] = [this.waiting(), `-${digest(turn)}.json`];
    if (waiting.some((file) => file.endsWith(ending))) return false;
    mkdirSync(this.folder(), { recursive: true, mode: 0o700 });
    const draft = join(this.folder(), `${randomUUID()}.tmp`);
    writeFileSync(draft, JSON.stringify(turn), { mode: 0o600, flush: true });
    renameSync(draft, join(this.folder(), `${Date.now()}-${String(waiting.length).padStart(6, "0")}${ending}`));
    return true;
  }

  /** Oldest first. */
  waiting() {
    const names = existsSync(this.folder()) ? readdirSync(this.folder()) : [];
    return names.filter((name) => name.endsWith(".json")).sort().map((name) => join(this.folder(), name));
  }

  /** Sends for about `ms`, and gives the keys that Loom had already. Loom stores a key once, so senders may overlap. */
  async send(ms) {
    const [known, until] = [new Set(), Date.now() + ms / 2];
    for (const file of this.waiting()) {
      const turn = read(file);
      if (!turn) continue;
      if (!(await this.loom.build(turn, AbortSignal.timeout(ms))).stored) known.add(turn.key);
      rmSync(file, { force: true });
      if (Date.now() > until) break;
    }
    return known;
  }
}

function read(file) {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch (error) {
    if (error.code !== "ENOENT") renameSync(file, `${file}.damaged`); // or it would hold up every later turn
    return null;
  }
}
