// A series over time as an SVG chart. Positions are percentages, so its text keeps its size at any width.
import { el, fill } from "../dom.js";

const percent = (share) => `${(share * 100).toFixed(3)}%`;

/** A figure in full, but for the noise in a sum's last digits. */
export const figureText = (value) => value.toLocaleString([], { maximumSignificantDigits: Number.isInteger(value) ? 21 : 12 });

function shape(name, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return fill(node, children);
}

/** Round values that enclose the range. */
function ticksOver(low, high) {
  const rough = (high - low || Math.abs(high) || 1) / 4, power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  const first = Math.floor(low / step), last = Math.max(Math.ceil(high / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step || 0);
}

const tip = (point) => shape("title", {}, `${point.label}: ${figureText(point.value)}`);

/** A bar starts at zero. One of no height still shows, unlike a period with no figure. */
const bars = (known, x, y, slot) => known.map((point) => {
  const width = Math.max(Math.min(slot * 0.72, 0.12), 0.002), [top, bottom] = [y(Math.max(point.value, 0)), y(Math.min(point.value, 0))];
  const box = { x: percent(x(point) - width / 2), y: percent(top), width: percent(width), height: percent(Math.max(bottom - top, 0.008)) };
  return shape("rect", { class: "chart-bar", ...box }, tip(point));
});

/** Join neighbours, but never across a missing figure. A stretch that is longer than usual is dashed. */
function lines(points, x, y) {
  const pairs = points.slice(1).map((point, at) => [points[at], point]);
  const usual = pairs.map(([from, to]) => to.place - from.place).sort((one, other) => one - other)[Math.floor((pairs.length - 1) / 2)];
  return pairs.filter((pair) => pair.every((point) => point.value !== null)).map(([from, to]) => shape("line", {
    class: to.place - from.place > usual * 1.6 ? "chart-line across-gap" : "chart-line",
    x1: percent(x(from)), y1: percent(y(from.value)), x2: percent(x(to)), y2: percent(y(to.value)),
  }));
}

const dots = (known, x, y) =>
  known.map((point) => shape("circle", { class: "chart-dot", cx: percent(x(point)), cy: percent(y(point.value)), r: known.length > 60 ? 1.5 : 3 }, tip(point)));

/** Name both ends, and as many points between as 320 px have room for. */
function timeLabels(points, x) {
  const label = (point, share, anchor) => shape("text", { x: percent(share), y: "100%", dy: "1.5em", "text-anchor": anchor }, point.label.slice(0, 10));
  const room = (Math.min(points[0].label.length, 10) + 1) / 30, [first, last] = [points[0], points.at(-1)];
  let taken = Math.max(x(first) + room / 2, room);
  const labels = [x(first) < room / 2 ? label(first, 0, "start") : label(first, x(first), "middle")];
  for (const point of points) {
    if (x(point) - room / 2 < taken || x(point) + room / 2 > Math.min(x(last) - room / 2, 1 - room)) continue;
    labels.push(label(point, x(point), "middle"));
    taken = x(point) + room / 2;
  }
  return [...labels, x(last) > 1 - room / 2 ? label(last, 1, "end") : label(last, x(last), "middle")];
}

function described({ name, time }, known) {
  const byValue = known.toSorted((one, other) => one.value - other.value), said = (point) => `${figureText(point.value)} (${point.label})`;
  return `Chart of ${name} by ${time}, from ${known[0].label} to ${known.at(-1).label}. Lowest ${said(byValue[0])}, highest ${said(byValue.at(-1))}.`;
}

export function chart(series) {
  const { points, undated } = series, known = points.filter((point) => point.value !== null), values = known.map((point) => point.value);
  const isOneEach = new Set(points.map((point) => point.place)).size === points.length, isBars = series.isPeriod && isOneEach;
  const range = isBars ? [0, ...values] : values, ticks = ticksOver(Math.min(...range), Math.max(...range));
  const [first, last] = [points[0], points.at(-1)], length = last.place - first.place;
  const margin = isBars ? 0.5 : length * 0.03, slot = 1 / (length + 2 * margin);
  const x = (point) => (point.place - first.place + margin) * slot, y = (value) => (ticks.at(-1) - value) / (ticks.at(-1) - ticks[0]);
  const labels = ticks.map(figureText);
  const grid = ticks.map((tick, at) => [
    shape("line", { class: tick ? "chart-rule" : "chart-rule zero", x1: 0, x2: "100%", y1: percent(y(tick)), y2: percent(y(tick)) }),
    shape("text", { x: -6, y: percent(y(tick)), dy: "0.35em", "text-anchor": "end" }, labels[at]),
  ]);
  const marks = isBars ? bars(known, x, y, slot) : [isOneEach && lines(points, x, y), dots(known, x, y)];
  const plot = el("div.chart-plot", shape("svg", { role: "img", "aria-label": described(series, known) }, grid, timeLabels(points, x), marks));
  plot.style.paddingLeft = `calc(${Math.max(...labels.map((label) => label.length))}ch + 8px)`;
  const expected = isBars ? length + 1 : points.length;
  const remarks = [
    (ticks[0] > 0 || ticks.at(-1) < 0) && "The axis does not start at zero.",
    expected > known.length && `No figure for ${expected - known.length} of the ${expected} ${isBars ? "periods" : "rows"}.`,
    undated > 0 && `Not drawn: ${undated} with no ${series.time}.`,
  ].filter(Boolean);
  return el("figure.chart", el("figcaption", series.name), plot, remarks.length > 0 && el("small", remarks.join(" ")));
}
