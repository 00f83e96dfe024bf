// What is said around the list: why it is empty, what is wrong, what is left out, and which part of it this is.
import { blank, el, notice, tile, withCommands } from "../dom.js";
import { addressFor, isNarrowed, PAGE } from "./choice.js";

const EMPTY = {
  pending: ["check", "Nothing needs you", "New decisions from your mail, calendar, GitHub and Slack appear here."],
  done: ["queue", "Nothing is done yet", "What you approve or mark as done is kept here."],
  dismissed: ["queue", "Nothing is dismissed", "What you turn down is kept here."],
  failed: ["check", "Nothing has failed", "Actions that could not be carried out are kept here."],
};
const BY_CHOICE = ["no_account", "loop_off", "not_home"]; // no faults, so they only explain an empty queue

const isFault = (alert) => !BY_CHOICE.includes(alert.code);
const isEmptyQueue = (choice, found) => choice.status === "pending" && !found.total && !isNarrowed(choice);

export function remarksAbove(choice, found, alerts) {
  const faults = choice.status === "pending" && !isEmptyQueue(choice, found) ? alerts.filter(isFault) : [];
  const command = choice.status === "pending" ? "loom queue proposals" : `loom queue proposals --state ${choice.status}`;
  return [
    faults.map(({ title, text }) => el("p.notice", { "data-tone": "warn" }, el("b", `${title}. `), withCommands(text))),
    found.withheld && notice(`Something here rests on a private note, so it is shown only in the terminal: \`${command}\``, "plain"),
  ];
}

/** `alerts` is null until the state has come. */
export function whyEmpty(choice, found, alerts) {
  if (isNarrowed(choice)) {
    const everything = addressFor({ ...choice, q: "", type: "", source: "", page: 1 });
    return el("div.blank", tile("search", "accent"), el("strong", "Nothing matches"), el("a.button", { href: everything }, "Show all"));
  }
  if (choice.status === "pending" && !alerts) return null;
  if (choice.status === "pending" && alerts.length) {
    return el("div.blank", tile("alert", alerts.some(isFault) ? "warn" : "accent"),
      alerts.map(({ title, text }) => [el("strong", title), el("p", withCommands(text))]));
  }
  return found.withheld ? blank("queue", "Nothing can be shown here", "") : blank(...EMPTY[choice.status]);
}

export function pagerOf(choice, { total, more }) {
  const { page } = choice, link = (label, to) => el("a.button.quiet", { href: addressFor({ ...choice, page: to }) }, label);
  const [first, last, all] = [(page - 1) * PAGE + 1, Math.min(page * PAGE, total), total].map((number) => number.toLocaleString());
  if (total <= PAGE) return null;
  return [page > 1 ? link("Previous", page - 1) : el("span"), el("small", `${first}–${last} of ${all}`), more && link("Next", page + 1)];
}
