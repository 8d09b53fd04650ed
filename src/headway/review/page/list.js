// The list of episodes. Only the rows in view exist, however many there are.

// As in style.css: a row's least height, that of each line, its padding, and the width that its text leaves.
const [ROW, LINE, PADDING, BESIDE] = [54, 17, 18, 110];
const FONTS = ["500 13px system-ui, sans-serif", "12px system-ui, sans-serif", "12px system-ui, sans-serif"];
// A row shows up to this many cells, of up to this many characters. A longer one is a note.
const [MOST_CELLS, LONGEST_CELL] = [4, 48];
const OUTCOMES = ["failure", "unknown", "unreadable", "success"];
// The monitor's score says nothing of an episode that it got wrong, and a failure that it missed is the worst kind.
const overruled = (episode) => episode.monitored && outcomeOf(episode) !== episode.verdict;
const rank = (episode) => (overruled(episode) ? -1 : episode.score);
const worstFirst = (a, b) => OUTCOMES.indexOf(outcomeOf(a)) - OUTCOMES.indexOf(outcomeOf(b)) || rank(a) - rank(b);
const teaches = (episode) => episode.monitored && !personsOutcome(episode);
const teachingPlace = (episode) => (teaches(episode) ? episode.teaches.place : episodes.length);
const doubt = (episode) => (!teaches(episode) ? "" : episode.teaches.value < 0.25 ? "little to teach" : episode.teaches.reason);
const score = (episode) => (overruled(episode) ? "corrected by you" : episode.monitored && `score ${episode.score.toFixed(2)} of 2`);
// Each has its title, its order, and what a row shows of that.
const SORTS = new Map([
  ["teach", { title: "Most to teach first", order: (a, b) => teachingPlace(a) - teachingPlace(b) || worstFirst(a, b), shown: doubt }],
  ["worst", { title: "Worst first", order: worstFirst, shown: score }],
  ["best", { title: "Best first", order: (a, b) => worstFirst(b, a), shown: score }],
  ["recorded", { title: "As recorded", order: (a, b) => a.id - b.id, shown: ({ id }) => `no. ${id + 1}` }],
  ["longest", { title: "Longest first", order: (a, b) => b.seconds - a.seconds, shown: (episode) => episode.monitored && seconds(episode.seconds) }],
  ["alarms", { title: "Most alarms", order: (a, b) => trueAlarmsOf(b).length - trueAlarmsOf(a).length, shown: (episode) => plural(trueAlarmsOf(episode).length, "alarm") }],
]);
const ruler = make("canvas", {}).getContext("2d");
const widths = FONTS.map(() => new Map());

let listed = [];
let tops = [0];

function chooseRows() {
  listed = auditing() ? auditSample() : filtered().sort(SORTS.get(view.sort).order);
  measureRows();
}

// The cells that tell the episode from others. A bare number needs its column's title.
function cellsShown(episode) {
  const cells = episode.cells.map((cell, n) => [review.columns[n], nameOf(review.columns[n], cell)]);
  const telling = cells.filter(([{ values, title }, cell]) => (values.length > 1 || /^(policy|tag)$/i.test(title)) && cell !== UNNAMED && cell.length <= LONGEST_CELL);
  return telling.slice(0, MOST_CELLS).map(([{ title }, cell]) => (Number.isNaN(Number(cell)) ? cell : `${title} ${cell}`));
}

// A row's name, cells and details.
function textsOf(episode) {
  if (auditing()) return [episode.name, "", ""];
  return [episode.name, joined(...cellsShown(episode)), joined(!episode.problem && SORTS.get(view.sort).shown(episode), reasonOf(episode))];
}

// A row is as high as its texts need, so that no part of them is cut.
function measureRows() {
  const room = Math.max(byId("list").clientWidth - BESIDE, 100);
  tops = [0];
  for (const episode of listed) {
    const lines = textsOf(episode).reduce((sum, text, font) => sum + linesOf(text, font, room), 0);
    tops.push(tops.at(-1) + Math.max(PADDING + LINE * lines, ROW));
  }
}

// Each word is a box, so that no line breaks at a hyphen. One that is longer than a line has lines of its own.
const inBoxes = (text) => text.split(/(\s+)/).map((part) => (part.trim() ? make("span", {}, part) : part));

function linesOf(text, font, room) {
  let [lines, used] = [0, Infinity];
  for (const word of text.match(/\S+\s*/g) ?? []) {
    if (!widths[font].has(word)) widths[font].set(word, Object.assign(ruler, { font: FONTS[font] }).measureText(word).width);
    const width = widths[font].get(word);
    if (used + width <= room) used += width;
    else [lines, used] = [lines + Math.ceil(width / room), width];
  }
  return lines;
}

function spark(episode) {
  const [svg, line] = ["svg", "polyline"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 48 24");
  line.setAttribute("points", episode.spark.map((progress, n) => `${1 + 2 * n},${23 - 22 * progress}`).join(" "));
  svg.append(line);
  return svg;
}

function rowOf(episode, place) {
  const told = !auditing() && (episode.monitored || episode.problem);
  const outcome = told ? outcomeOf(episode) : (personsOutcome(episode) ?? "unjudged");
  const [name, cells, details] = textsOf(episode);
  const row = make(
    "div",
    { className: `row ${outcome}`, role: "option", ariaSelected: episode === current, onclick: () => show({ episode: episode.address }) },
    make("div", {}, make("b", {}, ...inBoxes(name)), make("small", { className: "cells" }, ...inBoxes(cells)), make("small", { className: "details" }, ...inBoxes(details))),
    make("div", {}, make("span", { className: "badge" }, outcome, personsOutcome(episode) && " ✓"), told && episode.spark && spark(episode)),
  );
  Object.assign(row.style, { top: `${tops[place]}px`, height: `${tops[place + 1] - tops[place]}px` });
  return row;
}

function drawList() {
  byId("rows").style.height = `${tops.at(-1)}px`;
  const { scrollTop, clientHeight } = byId("list");
  const first = Math.max(tops.findLastIndex((top) => top <= scrollTop) - 5, 0);
  const shown = listed.slice(first, first + Math.ceil(clientHeight / ROW) + 10);
  byId("rows").replaceChildren(...shown.map((episode, n) => rowOf(episode, first + n)));
  byId("count").textContent = `${listed.length} of ${everything.length}`;
}

function reveal(episode) {
  const [list, place] = [byId("list"), listed.indexOf(episode)];
  byId("rows").style.height = `${tops.at(-1)}px`;
  if (place >= 0) list.scrollTop = Math.min(tops[place], Math.max(list.scrollTop, tops[place + 1] - list.clientHeight));
}
