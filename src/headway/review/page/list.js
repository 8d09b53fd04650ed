// The list of episodes. Only the rows in view exist, however many there are.

// A row's height in style.css, and that of each further line of its name.
const [ROW, LINE] = [52, 17];
const blank = { events: [], labels: {}, columns: {}, verdict: "unreadable", validStart: true, score: 0, seconds: 0 };
const everything = [...episodes, ...review.unreadable.map((each) => ({ ...blank, ...each }))].sort((a, b) => a.id - b.id);
const having = (outcome) => (episode) => outcomeOf(episode) === outcome;
// Each has its title and its test. One that is `rare` is offered only while it finds something.
const FILTERS = new Map([
  ["all", { title: "All episodes", test: () => true }],
  ["failures", { title: "Failures", test: having("failure") }],
  ["successes", { title: "Successes", test: having("success") }],
  ["unknown", { title: "Blind or unknown", test: having("unknown") }],
  ["alarmed", { title: "With an alarm", test: (episode) => trueAlarmsOf(episode).length }],
  ["invalid", { title: "Invalid starts", test: (episode) => !episode.validStart }],
  ["disagree", { title: "Monitor and label disagree", test: disputed }],
  ["revised", { title: "Monitor changed its verdict", test: revised, rare: true }],
  ["unlabelled", { title: "Not judged by you", test: (episode) => !episode.problem && !personsOutcome(episode) }],
  ["edited", { title: "Edited", test: isEdited, rare: !served }],
  ["unreadable", { title: "Unreadable", test: (episode) => episode.problem, rare: true }],
  ["audit", { title: "Audit sample", test: (episode) => served && shuffled.includes(episode), rare: true }],
]);
const OUTCOMES = ["failure", "unknown", "unreadable", "success"];
const worstFirst = (a, b) => OUTCOMES.indexOf(outcomeOf(a)) - OUTCOMES.indexOf(outcomeOf(b)) || a.score - b.score;
const teaches = (episode) => episode.monitored && !personsOutcome(episode);
const teachingPlace = (episode) => (teaches(episode) ? episode.teaches.place : episodes.length);
const doubt = (episode) => (!teaches(episode) ? "" : episode.teaches.value < 0.25 ? "little to teach" : episode.teaches.reason);
const score = (episode) => `score ${episode.score.toFixed(2)}`;
// Each has its title, its order, and what a row shows of that.
const SORTS = new Map([
  ["teach", { title: "Most to teach first", order: (a, b) => teachingPlace(a) - teachingPlace(b) || worstFirst(a, b), shown: doubt }],
  ["worst", { title: "Worst first", order: worstFirst, shown: score }],
  ["best", { title: "Best first", order: (a, b) => worstFirst(b, a), shown: score }],
  ["recorded", { title: "As recorded", order: (a, b) => a.id - b.id, shown: ({ id }) => `no. ${id + 1}` }],
  ["longest", { title: "Longest first", order: (a, b) => b.seconds - a.seconds, shown: (episode) => seconds(episode.seconds) }],
  ["alarms", { title: "Most alarms", order: (a, b) => trueAlarmsOf(b).length - trueAlarmsOf(a).length, shown: (episode) => plural(trueAlarmsOf(episode).length, "alarm") }],
]);
const ALL_CAUSES = [...new Set(episodes.flatMap(({ events }) => events).filter(({ kind }) => ["stall", "failure", "blind"].includes(kind)).map(({ cause }) => cause))].sort();
const DEFAULT_VIEW = { filter: "all", cause: "", search: "", sort: monitored ? "teach" : "recorded", group: "", episode: "" };

// What is shown. The address holds it.
let view = { ...DEFAULT_VIEW };
let current = null;
let listed = [];
let tops = [0];

const auditing = () => view.filter === "audit";
const plain = (text) => text.normalize("NFC").toLowerCase().replaceAll("_", " ");

function chooseRows() {
  const words = plain(view.search).split(/\s+/);
  const matches = (episode) => {
    const troubles = troublesOf(episode);
    const text = [episode.name, episode.tag, FOLDERS.length > 1 && FOLDERS[episode.sheet], outcomeOf(episode), reasonOf(episode)];
    text.push(...troubles.flatMap(({ kind, cause }) => [kind, cause]), ...Object.values(episode.columns));
    const all = plain(joined(...text));
    return words.every((word) => all.includes(word)) && (!view.cause || troubles.some(({ cause }) => cause === view.cause));
  };
  listed = auditing() ? auditSample() : everything.filter(FILTERS.get(view.filter).test).filter(matches).sort(SORTS.get(view.sort).order);
  measureRows();
}

// A long name takes more lines, so that no part of it is cut.
function measureRows() {
  const ruler = make("canvas", {}).getContext("2d");
  ruler.font = "500 13px system-ui, sans-serif";
  const room = Math.max(byId("list").clientWidth - 60, 100);
  tops = [0];
  for (const episode of listed) {
    episode.width ??= ruler.measureText(episode.name).width;
    tops.push(tops.at(-1) + ROW + LINE * Math.floor(episode.width / room));
  }
}

function reasonOf(episode) {
  const [alarm] = trueAlarmsOf(episode);
  const blind = episode.events.findLast(({ kind }) => kind === "blind");
  if (episode.problem) return episode.problem.split(`${episode.name} `).at(-1);
  if (!episode.monitored) return markedSoFar(episode);
  if (episode.verdict === "unknown") return blind ? `blind: ${blind.cause}` : "log cut off";
  if (!episode.validStart) return "invalid start";
  if (alarm) return `${alarm.cause} at ${seconds(alarm.t)}`;
  return episode.verdict === "failure" ? `ended at ${percent(episode.progress)}` : seconds(episode.seconds);
}

function markedSoFar(episode) {
  const [marked, all] = [namesAfter(SUBGOAL, episode).length, subgoalsOf(episode).length];
  return joined(seconds(episode.seconds), all && !hasFailed(episode) && `${marked} of ${plural(all, "subgoal")} marked`);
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
  const sortedBy = !episode.problem && SORTS.get(view.sort).shown(episode);
  const details = auditing() ? "" : joined(sortedBy, FOLDERS.length > 1 && FOLDERS[episode.sheet], episode.tag, reasonOf(episode));
  const row = make(
    "div",
    { className: `row ${outcome}`, role: "option", ariaSelected: episode === current, onclick: () => show({ episode: episode.id }) },
    make("b", {}, episode.name),
    make("small", { title: details }, details),
    told && episode.spark && spark(episode),
    make("span", { className: "badge" }, outcome, personsOutcome(episode) && " ✓"),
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

function drawControls() {
  const filters = [...FILTERS].filter(([key, { test, rare }]) => !rare || key === view.filter || everything.some(test));
  const titled = (choices) => choices.map(([key, { title }]) => [key, title]);
  fillOptions(byId("filter"), titled(filters), view.filter);
  fillOptions(byId("cause"), [["", "Any cause"], ...ALL_CAUSES.map((cause) => [cause, cause])], view.cause);
  fillOptions(byId("sort"), titled([...SORTS]), view.sort);
  if (byId("search").value !== view.search) byId("search").value = view.search;
  for (const id of ["search", "cause", "sort"]) byId(id).disabled = auditing();
}

function reveal(episode) {
  const [list, place] = [byId("list"), listed.indexOf(episode)];
  byId("rows").style.height = `${tops.at(-1)}px`;
  if (place >= 0) list.scrollTop = Math.min(tops[place], Math.max(list.scrollTop, tops[place + 1] - list.clientHeight));
}
