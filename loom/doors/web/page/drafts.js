// What was typed and not yet sent. It outlives a reload, and goes with the tab or at sign-out.
import { token } from "./token.js";

const keyOf = (name) => `draft ${name}`;

export const draftOf = (name) => JSON.parse(sessionStorage.getItem(keyOf(name)));

/** An empty value forgets the draft. */
export function keepDraft(name, value) {
  if (!token()) return; // signing out cuts off a message under way, whose words would be kept anew
  if (value) sessionStorage.setItem(keyOf(name), JSON.stringify(value));
  else sessionStorage.removeItem(keyOf(name));
}

/** Fill a field with its draft, and keep what is typed in it. */
export function remembering(name, field) {
  field.value = draftOf(name) ?? "";
  field.addEventListener("input", () => keepDraft(name, field.value));
  return field;
}
