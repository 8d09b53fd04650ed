// Which episodes are in view, and the controls that choose them.

const blank = { events: [], labels: {}, cells: [], written: [], subgoals: [], done: {}, verdict: "unreadable", trial: { valid_start: true }, score: 0, seconds: 0 };
const everything = [...episodes, ...review.unreadable.map((each) => ({ ...blank, ...each }))].sort((a, b) => a.id - b.id);
const having = (outcome) => (episode) => outcomeOf(episode) === outcome;
// Each has its title and its test. One that is `rare` is offered only while it finds something.
const FILTERS = new Map([
  ["all", { title: "All episodes", test: () => true }],
  ["failures", { title: "Failures", test: having("failure") }],
  ["successes", { title: "Successes", test: having("success") }],
  ["unknown", { title: "Blind or unknown", test: having("unknown") }],
  ["alarmed", { title: "With an alarm", test: (episode) => trueAlarmsOf(episode).length }],
  ["invalid", { title: "Invalid starts", test: (episode) => !episode.trial.valid_start }],
  ["disagree", { title: "Monitor and label disagree", test: disputed }],
  ["revised", { title: "Monitor changed its verdict", test: revised, rare: true }],
  ["unlabelled", { title: "Not judged by you", test: (episode) => !episode.problem && !personsOutcome(episode) }],
  ["edited", { title: "Edited", test: isEdited, rare: !served }],
  ["unreadable", { title: "Unreadable", test: (episode) => episode.problem, rare: true }],
  ["audit", { title: "Audit sample", test: (episode) => served && shuffled.includes(episode), rare: true }],
]);
// It begins a column's key in the view.
const COLUMN = "column:";
// A word that names an outcome finds the episodes of that outcome, whatever else holds the word.
const OUTCOME_WORDS = new Map([["success", "success"], ["successes", "success"], ["failure", "failure"], ["failures", "failure"], ["unknown", "unknown"]]);

const auditing = () => view.filter === "audit";
const plain = (text) => text.normalize("NFC").toLowerCase().replaceAll("_", " ");
const keyOf = (column) => COLUMN + column.title;
const cellOf = (episode, column) => episode.cells[review.columns.indexOf(column)];
const chosenColumns = () => review.columns.filter((column) => view[keyOf(column)] && !auditing());
const inChosenColumns = (episode) => chosenColumns().every((column) => cellOf(episode, column) === view[keyOf(column)]);
const allCauses = () => [...new Set(episodes.flatMap(causesOf))].sort((a, b) => wordsFor(a).localeCompare(wordsFor(b)));
const showCause = (cause, more = {}) => show({ cause, reached: "", during: "", ...more });

// A column's value as the page shows it: a folder by its last part.
function nameOf(column, value) {
  if (column.title !== "folder" || column.own) return value;
  return (column.short ??= shortPaths(column.values))[column.values.indexOf(value)] ?? value;
}

function hasCause(episode) {
  if (view.reached) return faultsOf(episode).some(({ cause, bin }) => cause === view.cause && bin === Number(view.reached));
  if (view.during) return episode.trial.cause === view.cause && (episode.trial.subgoal ?? UNNAMED) === view.during;
  return !view.cause || causesOf(episode).includes(view.cause);
}

function isFound(episode, words) {
  const cells = episode.cells.map((cell, n) => cell !== UNNAMED && nameOf(review.columns[n], cell));
  const causes = causesOf(episode).flatMap((cause) => [cause, wordsFor(cause)]);
  // Every episode of a task has the same subgoals, so a name finds those that got as far.
  const reached = [...timesOf(episode).keys(), episode.trial.subgoal];
  const text = plain(joined(episode.name, outcomeOf(episode), reasonOf(episode), ...causes, ...reached, ...cells, ...episode.written));
  return words.every((word) => (OUTCOME_WORDS.has(word) ? outcomeOf(episode) === OUTCOME_WORDS.get(word) : text.includes(word)));
}

function filtered() {
  const words = plain(view.search).split(/\s+/).filter(Boolean);
  return everything.filter(FILTERS.get(view.filter).test).filter(inChosenColumns).filter(hasCause).filter((episode) => !words.length || isFound(episode, words));
}

function drawControls() {
  const filters = [...FILTERS].filter(([key, { test, rare }]) => !rare || key === view.filter || everything.some(test));
  const titled = (choices) => choices.map(([key, { title }]) => [key, title]);
  const causes = [...new Set(["", ...allCauses(), view.cause])];
  fillOptions(byId("filter"), titled(filters), view.filter);
  fillOptions(byId("cause"), causes.map((cause) => [cause, cause ? wordsFor(cause) : "Any cause"]), view.cause);
  fillOptions(byId("sort"), titled([...SORTS]), view.sort);
  drawColumnFilters();
  drawNarrowing();
  if (byId("search").value !== view.search) byId("search").value = view.search;
  byId("scale").hidden = SORTS.get(view.sort).shown !== score || !monitored || auditing();
  for (const control of byId("controls").querySelectorAll("input, select:not(#filter)")) control.disabled = auditing();
  for (const menu of byId("controls").querySelectorAll("select:not(#sort)")) menu.classList.toggle("chosen", menu.selectedIndex > 0);
}

function drawColumnFilters() {
  const columns = review.columns.filter((column) => column.own || column.values.length > 1 || view[keyOf(column)]);
  const menus = columns.map((column) => byId(keyOf(column)) ?? make("select", { id: keyOf(column), ariaLabel: column.title, title: column.title }));
  refill(byId("columns"), menus);
  for (const [n, column] of columns.entries()) {
    const chosen = view[keyOf(column)] ?? "";
    const values = [...new Set(["", ...column.values, chosen])];
    fillOptions(menus[n], values.map((value) => [value, value ? nameOf(column, value) : `Any ${column.title}`]), chosen);
  }
}

// What a click in a chart or a table has chosen beyond the menus, and the way back to all episodes.
function drawNarrowing() {
  const reached = view.reached && `At ${range([view.reached / BINS, (Number(view.reached) + 1) / BINS])} progress`;
  const during = view.during && `As the first cause${view.during === UNNAMED ? "" : `, on the way to ${view.during}`}`;
  const keys = [...NARROWING, ...chosenColumns().map(keyOf)].filter((key) => view[key] !== DEFAULT_VIEW[key]);
  const clear = () => show(Object.fromEntries(keys.map((key) => [key, DEFAULT_VIEW[key] ?? ""])));
  const chip = (reached || during) && make("button", { className: "small chosen", onclick: () => showCause(view.cause) }, `${reached || during} ×`);
  refill(byId("narrowed"), auditing() ? [] : [chip, keys.length && smallButton("Clear filters", clear)]);
}
