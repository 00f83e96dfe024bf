// `/loom`, whose words are those of `loom memory schemas`.

import { parseArgs } from "node:util";

import { patiently } from "./loom.js";
import * as shown from "./shown.js";

const LONGEST_ARGUMENTS = 4096; // OpenClaw cuts off the rest without a word
const SEND_MS = 30_000;
const [WORD, FLAG] = [{ type: "string" }, { type: "boolean" }];
const OPTIONS = { set: WORD, template: WORD, all: FLAG, list: FLAG };

class Misuse extends Error {}

function needed(value) {
  if (!value) throw new Misuse();
  return value;
}

function actionsOf(loom, outbox, signal) {
  const manage = (operation, args) => loom.tool("loom_schemas", { operation, ...args }, signal);
  const onSet = (name, args) => loom.toolOnSet(name, args, signal);
  const onTemplate = (operation, name) => manage(operation, { template: needed(name) });
  const pinned = loom.pinnedSet ? `\nOpenClaw stays on ${loom.pinnedSet}, its schemaId.` : "";
  const makeSet = async (set, template) => shown.made(await manage("new", { set, template })) + pinned;
  const switchTo = async (set) => shown.done(await manage("switch", { set })) + pinned;
  return {
    status: ["", async () => shown.status(await onSet("loom_inspect", {}), loom, outbox.waiting().length)],
    list: ["", async () => shown.sets(await manage("list"))],
    new: ["NAME [--template T]", ({ name, template }) => makeSet(needed(name), template)],
    switch: ["NAME", ({ name }) => switchTo(needed(name))],
    inspect: ["[--set NAME]", async ({ set }) => shown.fields(await onSet("loom_inspect", { set }))],
    recall: [
      "[DOMAIN] [--set NAME]",
      async ({ name, set }) => (await onSet("loom_recall", { set, domain: name })).text || "Nothing is filled yet.",
    ],
    build: ["", () => outbox.send(SEND_MS).then(async () => shown.built(await loom.build({}, signal)))],
    update: ["[--set NAME]", async ({ set }) => shown.updated(await onSet("loom_update", { set }))],
    forget: [
      "DOMAIN | --all [--set NAME]",
      async ({ name, all, set }) => {
        const domain = needed(all ? !name && "*" : name);
        return shown.done(await onSet("loom_forget", { set, domain }));
      },
    ],
    reset: [
      "[--template T] [--set NAME]",
      async ({ set, template }) => shown.done(await onSet("loom_schemas", { operation: "reset", set, template })),
    ],
    restore: [
      "[BACKUP] | --list [--set NAME]",
      async ({ name, list, set }) =>
        list
          ? shown.backups(await onSet("loom_schemas", { operation: "backups", set }))
          : shown.done(await onSet("loom_schemas", { operation: "restore", set, backup: name })),
    ],
    "templates list": ["", async () => shown.templates(await manage("templates"))],
    "templates show": ["T", async ({ name }) => shown.template(await onTemplate("show_template", name))],
    "templates use": ["T [--set NAME]", ({ name, set }) => makeSet(set || name, needed(name))],
    "templates create": [
      "TEXT",
      async ({ name }) => shown.template(await manage("create_template", { definition: needed(name) })),
    ],
    "templates delete": ["T", async ({ name }) => shown.done(await onTemplate("delete_template", name))],
  };
}

/** An action takes only what its usage shows, or `/loom reset work` would reset the set in use. */
function argumentsOf(text, usage) {
  if (usage === "TEXT") return { name: text };
  const words = [...text.matchAll(/["“]([^"”]*)["”]|\S+/g)].map(([word, quoted]) => quoted ?? word);
  const args = words.map((word) => word.replace(/^—/, "--")); // phones join two hyphens
  const options = Object.fromEntries(Object.entries(OPTIONS).filter(([name]) => usage.includes(`--${name}`)));
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: /^\[?[A-Z]/.test(usage) });
    return { ...values, name: positionals.join(" ") };
  } catch {
    throw new Misuse();
  }
}

async function answer(actions, typed) {
  if (typed.length >= LONGEST_ARGUMENTS) return "That is too long. Use `loom memory schemas` in a terminal.";
  const [, words, rest] = /^(templates\s+\S+|\S*)\s*(.*)$/is.exec(typed.trim());
  const name = words.toLowerCase().replace(/\s+/, " ").replace(/^templates$/, "templates list");
  const usageOf = (each) => `/loom ${each} ${actions[each][0]}`.trim();
  if (!Object.hasOwn(actions, name)) return Object.keys(actions).map(usageOf).join("\n");
  const [usage, run] = actions[name];
  try {
    return await run(argumentsOf(rest, usage));
  } catch (error) {
    return error instanceof Misuse ? `Usage: ${usageOf(name)}` : error.message;
  }
}

export const loomCommand = (loom, outbox) => ({
  name: "loom",
  description: "Manage Loom's schema sets and templates",
  acceptsArgs: true,
  requiredScopes: ["operator.write"], // in a chat, only the owner
  handler: async ({ args }) => ({ text: await answer(actionsOf(loom, outbox, patiently()), args ?? "") }),
});
