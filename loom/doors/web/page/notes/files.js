// Files that are not notes: pictures, sound, video, PDF pages, plain text, and a download for any.
// Their bytes need the token, so the page fetches them. It never gives them a type that a browser would run.
import { get, part, request } from "../api.js";
import { button, el, fill, notice } from "../dom.js";
import { fileName } from "./links.js";
import { baseTable } from "./table.js";

const MEDIA = {
  avif: "image/avif", bmp: "image/bmp", gif: "image/gif", jpeg: "image/jpeg", jpg: "image/jpeg", png: "image/png", webp: "image/webp",
  flac: "audio/flac", m4a: "audio/mp4", mp3: "audio/mpeg", oga: "audio/ogg", ogg: "audio/ogg", opus: "audio/ogg", wav: "audio/wav",
  "3gp": "video/3gpp", mkv: "video/x-matroska", mov: "video/mp4", mp4: "video/mp4", ogv: "video/ogg", webm: "video/webm",
};
const MOST_TEXT_BYTES = 300_000;
const unused = new FinalizationRegistry(URL.revokeObjectURL);

const extensionOf = (path) => path.split(".").at(-1).toLowerCase();
const bytesOf = async (path) => (await request(`file?path=${part(path)}`)).blob();
const kindOf = (path) => ({ pdf: "pdf", svg: "image" })[extensionOf(path)] ?? MEDIA[extensionOf(path)]?.split("/")[0];

export const isBase = (path) => extensionOf(path) === "base";
export const isEmbeddable = (path) => ["pdf", "image", "audio", "video"].includes(kindOf(path));

/** The address lasts as long as the element that uses it. */
function blobAddress(bytes, type, user) {
  const address = URL.createObjectURL(new Blob([bytes], { type }));
  unused.register(user, address);
  return address;
}

/** An SVG can hold script. A blob would share the page's origin if it were opened in a tab, and a data address does not. */
function svgAddress(bytes) {
  return new Promise((resolve) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result) });
    reader.readAsDataURL(new Blob([bytes], { type: "image/svg+xml" }));
  });
}

export function picture(alt, { width, height } = {}) {
  const image = el("img", { alt });
  if (width) image.width = width;
  if (width && height) image.style.aspectRatio = `${width} / ${height}`;
  return image;
}

async function storedPicture(path, options) {
  const image = picture(options.label || fileName(path), options), bytes = await bytesOf(path);
  image.src = extensionOf(path) === "svg" ? await svgAddress(bytes) : blobAddress(bytes, MEDIA[extensionOf(path)], image);
  await image.decode().catch(() => Promise.reject(new Error(`${fileName(path)} is not a picture that this browser can show.`)));
  return image;
}

/** A button that says so in `place` if its work fails. */
function attempt(label, place, work) {
  const control = button("", label, async () => {
    control.disabled = true;
    await work().catch((error) => fill(place, control, notice(error.message, "bad")));
    control.disabled = false;
  });
  return fill(place, control);
}

/** A recording may be large, so it is fetched only to be played. */
function player(path) {
  const place = el("span.player");
  return attempt(el("span.clip", `▶\ufe0e Play ${fileName(path)}`), place, async () => {
    const media = el(kindOf(path), { controls: "", autoplay: "", "aria-label": fileName(path) });
    media.onerror = () => fill(place, notice(`This browser cannot play ${fileName(path)}.`, "plain"), download(path));
    media.src = blobAddress(await bytesOf(path), MEDIA[extensionOf(path)], media);
    fill(place, media);
  });
}

export function download(path) {
  const place = el("span.player");
  return attempt("Download", place, async () => {
    const href = blobAddress(await bytesOf(path), "application/octet-stream", place);
    el("a", { href, download: fileName(path) }).click();
  });
}

/** One page at a time. `onTurn` hears the number of each new one. */
async function pdfPages(path, { page = 1, onTurn }) {
  let wanted = Math.max(Math.trunc(page), 1) || 1;
  const sheet = el("div.pdf-sheet"), position = el("span", { role: "status" });
  const [previous, next] = [["Previous", -1], ["Next", 1]].map(([label, step]) =>
    el("button.button", { type: "button", onclick: () => turn(wanted + step) }, label));
  let pages = Infinity;

  async function draw(number) {
    const drawn = await get(`pdf-page?path=${part(path)}&page=${number}`);
    const image = picture(`Page ${number} of ${fileName(path)}`);
    image.src = `data:image/png;base64,${drawn.png}`;
    await image.decode();
    pages = drawn.pages;
    return image;
  }
  async function turn(number) {
    if (number < 1 || number > pages) return;
    wanted = number;
    fill(position, `Drawing page ${number}…`);
    const drawn = await draw(number).catch((error) => notice(error.message, "bad"));
    if (number !== wanted) return;
    fill(sheet, drawn);
    fill(position, `Page ${number}`, pages < Infinity && ` of ${pages}`);
    previous.ariaDisabled = number === 1;
    next.ariaDisabled = number === pages || pages === Infinity;
    onTurn?.(number);
  }
  await turn(wanted);
  return el("div.pdf", el("div.pdf-turner", previous, position, next), sheet);
}

/** Show a picture, a recording or a PDF. `options` are `label`, `width` and `height`, or `page` and `onTurn`. */
export async function embeddedFile(path, options) {
  if (kindOf(path) === "pdf") return pdfPages(path, options);
  if (kindOf(path) === "image") return storedPicture(path, options);
  return player(path);
}

/** Show any file as well as the page can. */
export async function preview({ path, size }, options) {
  if (isEmbeddable(path)) return embeddedFile(path, options);
  if (isBase(path)) return baseTable(path, options.view);
  const text = size <= MOST_TEXT_BYTES ? await (await bytesOf(path)).text() : "\0";
  if (/[\0\ufffd]/.test(text)) return el("p.soft", "The page has no preview of this file.");
  return text ? el("pre", { tabindex: 0 }, text) : el("p.soft", "This file is empty.");
}
