// Which of OpenClaw's conversations are the owner's, and what of a turn goes to Loom.

const LONGEST_TEXT = 100_000; // Loom refuses more
const SHARED_SESSION = /:(group|channel):/;

/** The set is about the owner, so other people neither hear it nor add to it. */
export const isOwners = ({ sessionKey, senderIsOwner }) => senderIsOwner !== false && !SHARED_SESSION.test(sessionKey);

/** A scheduled job or another agent also speaks in the user's role. */
export const ownersMessages = (messages) =>
  messages.filter(
    ({ role, provenance, __openclaw: about }) =>
      role === "user" &&
      (about?.senderIsOwner ?? !about?.transport?.clients) && // the gateway marks an owner, but not its other clients
      (provenance?.kind ?? "external_user") === "external_user",
  );

/** What the owner said and the final reply, without tools, thinking or images. */
export function turnsOf(messages) {
  const said = textOf(ownersMessages(messages));
  const reply = textOf(messages.filter((each) => each.role === "assistant" && each.stopReason !== "toolUse").slice(-1));
  return said ? [{ role: "user", text: said }, ...(reply ? [{ role: "assistant", text: reply }] : [])] : [];
}

const isText = (value) => typeof value === "string";

function textOf(messages) {
  const blocks = messages.flatMap(({ content }) => content);
  const texts = blocks.map((block) => (block?.type === "text" ? block.text : block)).filter(isText);
  return texts.join("\n\n").trim().slice(0, LONGEST_TEXT).toWellFormed();
}
