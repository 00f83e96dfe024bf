// Registers the plugin as OpenClaw would, then makes one call for each line that it reads. A throw ends it.

import { createInterface } from "node:readline";

import { register } from "../../deploy/openclaw/plugin.js";

const [state, pluginConfig, turnWaitMs] = JSON.parse(process.argv[2]);
const warnings = [];
let engine, tools, command;

const api = {
  pluginConfig,
  logger: { warn: (text) => warnings.push(text) },
  runtime: { state: { resolveStateDir: () => state } },
  registerContextEngine: (_id, factory) => (engine = factory()),
  registerTool: (factory) => (tools = factory),
  registerCommand: (definition) => (command = definition),
};
register(api, async (params) => ({ delegated: params }), { turnWaitMs });

const calls = {
  ...engine,
  info: () => engine.info,
  assemble: ({ availableTools: names, ...asked }) =>
    engine.assemble({ ...asked, availableTools: names && new Set(names) }),
  tools,
  tool: (asked) => tools({}).find((tool) => tool.name === asked.name).execute("call", asked.arguments),
  command: command.handler,
};
for await (const line of createInterface({ input: process.stdin })) {
  const [method, params] = JSON.parse(line);
  console.log(JSON.stringify({ result: await calls[method](params), warnings }));
}
