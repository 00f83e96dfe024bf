// The five tools. They are described here, since OpenClaw asks for them whether or not Loom is up.

import { patiently } from "./loom.js";
import { isOwners } from "./turns.js";

const text = (description) => ({ type: "string", description });
const object = (properties, required = []) => ({ type: "object", properties, required, additionalProperties: false });

const set = text("The set's name. Leave it out for the one in use.");
const value = object(
  {
    domain: text("As loom_inspect names it."),
    field: text("As loom_inspect names it."),
    value: text("A few words. It replaces what the field holds."),
    quote: text("Only from turns that Loom gave you: the sentence that says so."),
  },
  ["domain", "field", "value"],
);
const template = text("What a new set is made from.");
const filling = object({ values: { type: "array", items: value }, set, template });

const TOOLS = {
  loom_inspect: ["List the domains and fields of the user's Loom schema set, and which are filled.", object({ set })],
  loom_recall: [
    "Get the values of the user's Loom schema set: lasting facts about them.",
    object({ set, domain: text("Only this domain.") }),
  ],
  loom_build: ["Write values into the user's Loom schema set. With none, have Loom fill it from new turns.", filling],
  loom_update: ["Like loom_build, but with no values Loom goes over the history of its own chats again.", filling],
  loom_forget: [
    "Empty a domain of the user's Loom schema set. Values that they typed wait for their approval.",
    object({ domain: text("A domain, or * for all."), set }, ["domain"]),
  ],
};

export const TOOL_NAMES = Object.keys(TOOLS);

export function loomTools(loom, context) {
  if (!isOwners(context)) return null;
  return Object.entries(TOOLS).map(([name, [description, parameters]]) => ({
    name,
    label: name.replace("loom_", "Loom "),
    description,
    parameters,
    async execute(_id, args, signal) {
      const details = await run(loom, name, args ?? {}, patiently(signal)).catch(failure);
      return { content: [{ type: "text", text: JSON.stringify(details) }], details };
    },
  }));
}

const failure = (error) => ({ status: "error", error: error.message });

async function run(loom, name, args, signal) {
  const result = await loom.toolOnSet(name, args, signal);
  // Loom's own tool reads Loom's own chats, so the turns from here need a fill of theirs.
  const fillsFromTurns = name === "loom_build" && !args.values?.length && !args.set;
  return fillsFromTurns ? { ...result, openclaw_turns: await loom.build({}, signal) } : result;
}
