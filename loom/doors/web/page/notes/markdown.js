// Markdown as elements. This is the only place where text becomes markup, and all of it passes the sanitiser.
import { el } from "../dom.js";
import { DOMPurify, MarkdownIt } from "../vendor/markdown.js";

const parser = new MarkdownIt({ breaks: true, linkify: true }).disable("image");

/** Render text that is no note, such as a reply of Loom's. */
export const rendered = (text) => el("div.markdown", DOMPurify.sanitize(parser.render(text), { RETURN_DOM_FRAGMENT: true }));

/** Render a quote on one line, with no links, since it may stand inside one. */
export const renderedQuote = (text) => el("span", text);
