// Addresses, such as #/queue/ID?status=done. They are in the fragment, so the server hears of no note's name.

/** `addressOf("note", "Home/Boiler.md", {line: 3})`. Empty values are left out of the query. */
export function addressOf(view, id = "", query = {}) {
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  const path = id ? `/${id.split("/").map(encodeURIComponent).join("/")}` : "";
  return `#/${view}${path}${search && `?${search}`}`;
}

export function here() {
  const [, view = "", path = "", search = ""] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)/s) ?? [];
  const query = Object.fromEntries(new URLSearchParams(search));
  try {
    return { view, id: decodeURIComponent(path), query };
  } catch {
    return { view, id: path, query }; // typed by hand, with a bare %
  }
}

/** Go to an address. With `replace`, Back passes over the present one. `carried` is for that visit only, such as a quote. */
export function visit(address, { replace = false, carried } = {}) {
  if (replace || address === location.hash) history.replaceState({ ...history.state, carried }, "", address);
  else history.pushState({ from: location.hash, carried }, "", address);
  dispatchEvent(new Event("moved"));
}

export const carried = () => history.state?.carried;
export const cameFrom = () => history.state?.from;

/** Go back a step, or to `otherwise` if that would leave the page. */
export const goBack = (otherwise) => (cameFrom() ? history.back() : visit(otherwise, { replace: true }));

/** A link within the page may have a `carried` property. A click that opens a new tab is left to the browser. */
export function listenForMoves(show) {
  addEventListener("moved", show);
  addEventListener("popstate", show);
  addEventListener("click", (event) => {
    const link = event.target.closest?.('a[href^="#/"]');
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    visit(link.getAttribute("href"), { carried: link.carried });
  });
}
