// The token comes in the fragment, leaves the address at once, and lasts as long as the tab.

export const token = () => sessionStorage.getItem("token");
export const keepToken = (value) => sessionStorage.setItem("token", value.trim());
export const forgetToken = () => sessionStorage.removeItem("token");

export function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return false;
  const found = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  history.replaceState(null, "", location.pathname);
  keepToken(found);
  return true;
}
