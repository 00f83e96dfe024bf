// Finding a series over time in a query's result.

const DAY = 86_400_000, MOST_CHARTS = 4;
const DESCRIBING = /^(?:path|name|note|text|heading|line|id|\w+_id|sentence)$/i; // such a column is neither a figure nor a group
const ZONED = /(?:Z|[+-]\d\d:?\d\d)$/;

function moment(text) {
  const iso = text.replace(" ", "T"), time = Date.parse(iso.includes("T") && !ZONED.test(iso) ? `${iso}Z` : iso);
  return time / DAY;
}

/** Weeks count from the year's first Monday, as SQLite's %W does, or as in ISO 8601. The two differ by a step at most. */
function weekNumber(year, week, isIso) {
  const anchor = Date.UTC(year, 0, isIso ? 4 : 7) / DAY;
  return Math.floor((anchor + 3) / 7) + week - 1;
}

/** `place` gives a position on the axis. A period has whole steps, and is drawn as a bar. */
const SCALES = [
  { pattern: /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?$/, place: ([text]) => moment(text) },
  { pattern: /^(\d{4})-?W(\d\d?)$/i, isPeriod: true, place: ([, year, week], all) => weekPlace(year, week, all) },
  { pattern: /^(\d{4})-(\d\d)$/, column: /week|wk/i, isPeriod: true, place: ([, year, week], all) => weekPlace(year, week, all) },
  { pattern: /^(\d{4})-(0[1-9]|1[0-2])$/, isPeriod: true, place: ([, year, month]) => year * 12 + Number(month) },
  { pattern: /^(\d{4})-([0-4]\d|5[0-3])$/, isPeriod: true, place: ([, year, week], all) => weekPlace(year, week, all) },
  { pattern: /^(\d{4})[- ]?Q([1-4])$/i, isPeriod: true, place: ([, year, quarter]) => year * 4 + Number(quarter) },
  { pattern: /^\d{1,4}$/, column: /^(?:year|month|week|quarter)$|%[YmW]/i, isPeriod: true, place: ([number]) => Number(number) },
  { pattern: /^(?:19|20)\d\d$/, isText: true, isPeriod: true, place: ([year]) => Number(year) }, // as a number, it may be an amount
];

const weekPlace = (year, week, all) => weekNumber(Number(year), Number(week), !all.some((text) => /\D00?$/.test(text)));
const isGiven = (value) => value !== null && value !== "";

function isSorted(values) {
  const given = values.filter(isGiven), steps = given.slice(1).map((value, at) => Math.sign(value - given[at]));
  return steps.includes(1) !== steps.includes(-1);
}

/** Place a column's values in time, or give nothing if they are not times. */
function timesIn(name, values) {
  const given = values.filter(isGiven), texts = given.map(String);
  const isText = given.every((value) => typeof value === "string");
  const mayHold = (scale) => (!scale.column || scale.column.test(name)) && (isText || !scale.isText);
  const scale = given.length > 1 && SCALES.filter(mayHold).find(({ pattern }) => texts.every((text) => pattern.test(text)));
  if (!scale) return undefined;
  const places = values.map((value) => (isGiven(value) ? scale.place(String(value).match(scale.pattern), texts) : null));
  return places.some(Number.isNaN) ? undefined : { places, isPeriod: Boolean(scale.isPeriod) };
}

/** A column of years and one of months' numbers are one time. */
function withYearsJoined(all) {
  const holding = (name, pattern) => all.find((column) => name.test(column.name) && column.values.every((value) => pattern.test(value)));
  const [years, months] = [holding(/^year$|'%Y'/i, /^\d{4}$/), holding(/^month$|'%m'/i, /^(?:0?[1-9]|1[0-2])$/)];
  if (!years || !months) return all;
  const values = years.values.map((year, at) => `${year}-${String(months.values[at]).padStart(2, "0")}`);
  return [{ name: "month", values }, ...all.filter((column) => column !== years && column !== months)];
}

/** The series in a result: one for each column of figures and each group, such as a currency. They never share an axis.
 * Each has `points` in the order of time: `{place, label, value}`, where the value may be null. */
export function seriesIn({ columns, rows }) {
  const all = withYearsJoined(columns.map((name, at) => ({ name, values: rows.map((row) => row[at]) })));
  const dated = all.map((column) => ({ column, ...timesIn(column.name, column.values) })).filter((each) => each.places);
  if (dated.length !== 1) return [];
  const [{ column: time, places, isPeriod }] = dated;
  const others = all.filter((column) => column !== time && !DESCRIBING.test(column.name) && column.values.some(isGiven));
  const figures = others.filter((column) => column.values.every((value) => value === null || Number.isFinite(value)));
  if (!isSorted(places) && figures.some((figure) => isSorted(figure.values))) return []; // a ranking, such as the five dearest days
  const groupOf = (at) => others.filter((column) => !figures.includes(column)).map((column) => column.values[at] ?? "none").join(", ");
  const inOrder = [...rows.keys()].filter((at) => places[at] !== null).sort((one, other) => places[one] - places[other]);
  const series = [...Map.groupBy(inOrder, groupOf)].flatMap(([group, members]) => figures.map((figure) => ({
    name: [figure.name, group].filter(Boolean).join(" · "),
    time: time.name,
    isPeriod,
    points: members.map((at) => ({ place: places[at], label: String(time.values[at]), value: figure.values[at] })),
    undated: rows.filter((_, at) => places[at] === null && groupOf(at) === group).length,
  })));
  return series.length > MOST_CHARTS ? [] : series;
}

/** A chart needs figures for two times. */
export const isDrawable = ({ points }) => new Set(points.filter((point) => point.value !== null).map((point) => point.place)).size > 1;
