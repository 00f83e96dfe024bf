// The token comes in the fragment, leaves the address at once, and is never stored beyond the tab.
// A new tab gets it from one that is open.

const tabs = new BroadcastChannel("loom");

export const token = () => sessionStorage.getItem("token");
export const forgetToken = () => sessionStorage.removeItem("token");

/** Take a token, or anything that was pasted with it, such as the address or the line that `loom serve` prints. */
export function keepToken(given) {
  const inAddress = given.match(/#token=(\S*)/)?.[1];
  sessionStorage.setItem("token", inAddress ? new URLSearchParams(`is=${inAddress.replaceAll("+", "%2B")}`).get("is") : given.trim());
}

export function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return false;
  keepToken(location.hash);
  history.replaceState(null, "", location.pathname);
  return true;
}

export function signOut() {
  tabs.postMessage({ isSignedOut: true });
  forgetAll();
}

function forgetAll() {
  sessionStorage.clear();
  location.replace(location.pathname); // so that no note stays in the page
}

export function shareToken(onGiven) {
  let isWanted = !token();
  tabs.onmessage = ({ data }) => {
    if (data.isSignedOut) forgetAll();
    else if (data.isWanted && token()) tabs.postMessage({ token: token() });
    else if (data.token && isWanted && !token()) {
      isWanted = false;
      keepToken(data.token);
      onGiven();
    }
  };
  if (isWanted) tabs.postMessage({ isWanted });
}
