// Requests to Loom. `server` tells the page when it is "gone", and when the token is "refused".
import { token } from "./token.js";

export const server = new EventTarget();
export const part = encodeURIComponent;
export const get = async (path) => (await request(path)).json();
export const post = async (path, body = {}) => (await request(path, { body })).json();

export async function* stream(path, options) {
  const reader = (await request(path, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const blocks = (unfinished + chunk.value).split(/\r?\n\r?\n/);
    unfinished = blocks.pop();
    for (const lines of blocks.map((block) => block.split(/\r?\n/))) {
      const field = (name) => lines.find((line) => line.startsWith(name))?.slice(name.length).trim();
      if (field("event:")) yield [field("event:"), JSON.parse(field("data:") || "{}")];
    }
  }
}

export async function request(path, { body, signal } = {}) {
  const sent = token();
  const isJson = body && !(body instanceof FormData);
  const headers = { Authorization: `Bearer ${sent}`, ...(isJson && { "Content-Type": "application/json" }) };
  if (/[^ -~]/.test(sent)) {
    server.dispatchEvent(new Event("refused"));
    throw new Error("That is no token.");
  }
  const options = { method: body ? "POST" : "GET", headers, body: isJson ? JSON.stringify(body) : body, signal };
  const response = await fetch(`api/${path}`, options).catch((error) => {
    if (signal?.aborted) throw error;
    server.dispatchEvent(new Event("gone"));
    throw new Error("Loom's server did not answer.");
  });
  if (response.ok) return response;
  if (response.status === 401 && sent === token()) server.dispatchEvent(new Event("refused"));
  const problem = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(problem.error), { code: problem.code });
}
