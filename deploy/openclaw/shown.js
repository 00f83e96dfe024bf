// Loom's replies, in words for a chat.

const lines = (items, none) => items.map((item) => `- ${item}`).join("\n") || none;
const filled = (set) => `${set.set}: ${set.filled} of ${set.fields} fields filled`;

const outline = (domains, describe) =>
  Object.entries(domains)
    .map(([domain, fields]) => `${domain}:\n${lines(Object.entries(fields).map(describe), "")}`)
    .join("\n");

export const status = (set, loom, unsent) =>
  `${filled(set)}.\nLoom is at ${loom.url}, and the session is ${loom.session}. Turns not sent yet: ${unsent}.`;

export const sets = (reply) =>
  lines(reply.sets.map((set) => filled(set) + (set.active ? " (active)" : "")), "There is no set. Try /loom new NAME.");

export const made = (set) => `Made ${set.path}, which is now active.`;

export function fields(set) {
  const state = (about) => (about.filled ? (about.written_by_loom ? "filled by Loom" : "filled by you") : "empty");
  return `${filled(set)}\n${outline(set.domains, ([name, about]) => `${name}: ${state(about)}`)}`;
}

export const built = ({ set, task, waiting }) =>
  task ? `A fill of ${set} is queued, and needs Loom's model. New turns: ${waiting}.` : "There are no new turns.";

export const updated = ({ set, task }) =>
  task ? `A fill of ${set} from Loom's own chats is queued.` : "Loom has no model. Ask me to call loom_update instead.";

export function done({ change, changed, proposals }) {
  const which = changed.length ? `: ${changed.join(", ")}` : "";
  const said = [
    ...(change ? [`Done${which}. \`loom undo ${change}\` takes it back.`] : []),
    ...proposals.map((id) => `This waits for your approval: \`loom approve ${id}\`.`),
  ];
  return said.join("\n") || "Nothing needed to change.";
}

export const backups = (reply) =>
  lines(reply.backups.map(({ id, created, summary }) => `${id} (${created}): ${summary}`), "There is no backup.");

export const templates = (reply) =>
  lines(reply.templates.map(({ name, description }) => `${name}: ${description}`), "");

export const template = ({ name, description, domains }) =>
  `${name}: ${description}\n${outline(domains, ([field, about]) => `${field}: ${about}`)}`;
