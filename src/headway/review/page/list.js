// The list of episodes, and its orders.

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
// Rows are added by so many as the list is scrolled, so that thousands of episodes open at once.
const MORE_ROWS = 50;
let listed = [];
let rowCount = MORE_ROWS;

function chooseRows() {
  listed = auditing() ? auditSample() : filtered().sort(SORTS.get(view.sort).order);
}

// The cells that tell the episode from others. A bare number needs its column's title.
function cellsShown(episode) {
  const cells = episode.cells.map((cell, n) => [review.columns[n], nameOf(review.columns[n], cell)]);
  const telling = cells.filter(([{ values, title }, cell]) => (values.length > 1 || /^(policy|tag)$/i.test(title)) && cell !== UNNAMED && cell.length <= LONGEST_CELL);
  return telling.slice(0, MOST_CELLS).map(([{ title }, cell]) => (Number.isNaN(Number(cell)) ? cell : `${title} ${cell}`));
}

// An episode keeps its row, which is filled again only when its texts change.
function rowOf(episode) {
  const row = (episode.row ??= make("div", { role: "option", onclick: () => show({ episode: episode.address }) }));
  const told = !auditing() && (episode.monitored || episode.problem);
  const outcome = told ? outcomeOf(episode) : (personsOutcome(episode) ?? "unjudged");
  const badge = personsOutcome(episode) ? `${outcome} ✓` : outcome;
  const [cells, details] = auditing() ? [] : [joined(...cellsShown(episode)), joined(!episode.problem && SORTS.get(view.sort).shown(episode), reasonOf(episode))];
  row.ariaSelected = episode === current;
  if (row.texts === String([badge, cells, details])) return row;
  const curve = told && episode.spark?.map((progress, n, all) => `${(100 * n) / (all.length - 1)}% ${95 - 95 * progress}%`);
  row.replaceChildren(
    make("div", {}, make("b", {}, episode.name), make("small", { className: "cells" }, cells), make("small", { className: "details" }, details)),
    make("div", {}, make("span", { className: "badge" }, badge), curve && make("i", { style: `clip-path: polygon(0 100%, ${curve}, 100% 100%)` })),
  );
  return Object.assign(row, { className: `row ${outcome}`, texts: String([badge, cells, details]) });
}

function drawList() {
  refill(byId("list"), listed.slice(0, rowCount).map(rowOf));
  byId("count").textContent = `${listed.length} of ${everything.length}`;
}

byId("list").onscroll = ({ target: { scrollTop, clientHeight, scrollHeight } }) => {
  if (scrollTop + 2 * clientHeight < scrollHeight || rowCount >= listed.length) return;
  rowCount += MORE_ROWS;
  drawList();
};
