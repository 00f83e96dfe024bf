// Wires the engine, the tools and the command into OpenClaw.

import { join } from "node:path";

import { loomCommand } from "./command.js";
import { contextEngine } from "./engine.js";
import { Loom } from "./loom.js";
import { Outbox } from "./outbox.js";
import { loomTools, TOOL_NAMES } from "./tools.js";

export function register(api, compact, { turnWaitMs = 3000 } = {}) {
  const loom = new Loom(api.pluginConfig ?? {});
  const outbox = new Outbox(() => join(api.runtime.state.resolveStateDir(), "loom-outbox"), loom);
  const engine = contextEngine({ loom, outbox, compact, turnWaitMs, logger: api.logger });
  api.registerContextEngine("loom", () => ({ ...engine }));
  api.registerTool((context) => loomTools(loom, context), { names: TOOL_NAMES });
  api.registerCommand(loomCommand(loom, outbox));
}
