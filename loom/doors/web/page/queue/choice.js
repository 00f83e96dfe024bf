// Which decisions are listed: the tab, the search, the filters, the order and the page. All of it is in the address.
import { addressOf } from "../address.js";

export const PAGE = 50;
const STATUSES = ["pending", "done", "dismissed", "failed"];
const SORTS = ["newest", "oldest", "when", "confidence"];
const USUAL = { status: "pending", q: "", type: "", source: "", sort: "newest", page: 1 };

/** An address may be typed by hand, so what makes no sense in it is passed over. */
export function choiceIn(query) {
  return {
    status: STATUSES.includes(query.status) ? query.status : USUAL.status,
    q: query.q ?? "",
    type: query.type ?? "",
    source: query.source ?? "",
    sort: SORTS.includes(query.sort) ? query.sort : USUAL.sort,
    page: /^[1-9]\d{0,5}$/.test(query.page) ? Number(query.page) : 1,
  };
}

const unusual = (choice) => Object.fromEntries(Object.entries(choice).filter(([name, value]) => value !== USUAL[name]));

export const addressFor = (choice, id = "") => addressOf("queue", id, unusual(choice));
export const addressOfCard = (id, status) => addressFor({ status }, id);
export const isNarrowed = ({ q, type, source }) => Boolean(q.trim() || type || source);

export function routeFor({ page, ...rest }) {
  return `decisions?${new URLSearchParams({ ...unusual(rest), limit: PAGE, offset: (page - 1) * PAGE })}`;
}
