// The view: the filters, the sort and the open episode. The address holds it.

// Besides these, it has a key for each column that is filtered by. `reached` and `during` narrow a `cause`.
const DEFAULT_VIEW = { filter: "all", cause: "", reached: "", during: "", search: "", sort: monitored ? "teach" : "recorded", group: "", episode: "" };
const NARROWING = ["filter", "cause", "reached", "during", "search"];
let view = { ...DEFAULT_VIEW };
let current = null;

// An episode's address is the end of its path, so that a bookmark finds it in any later review.
for (const [n, address] of shortPaths(everything.map(({ path }) => path), 2).entries()) everything[n].address = address;

function episodeAt(address) {
  const found = everything.filter(({ path }) => address.includes("/") && `/${path}`.endsWith(`/${address}`));
  return everything.find((episode) => episode.address === address) ?? (found.length === 1 ? found[0] : null);
}

// Changes the view and its address. The list keeps its order while one of its episodes is edited.
function show(changes, { replace = false, relist = false } = {}) {
  const [old, wasAuditing] = [view, auditing()];
  view = { ...view, ...changes };
  // Leaving the audit would show what the monitor says of the episode in hand.
  if (wasAuditing && !auditing() && view.episode === old.episode) view.episode = "";
  const narrowed = Object.keys(view).some((key) => !["episode", "group"].includes(key) && view[key] !== (old[key] ?? ""));
  if (narrowed || relist) chooseRows();
  if (narrowed) [byId("list").scrollTop, rowCount] = [0, MORE_ROWS];
  let episode = episodeAt(view.episode);
  if (auditing() && episode && !listed.includes(episode)) episode = nextToAudit() ?? null;
  view.episode = episode?.address ?? "";
  const moved = episode !== current || auditing() !== wasAuditing;
  if (moved) {
    [current, seen, refusal, pointing] = [episode, null, "", false];
    rowCount = Math.max(rowCount, listed.indexOf(episode) + MORE_ROWS);
    clearTimeout(dwelling);
    loadVideo(episode);
    if (episode && !episode.problem) loadCurves(episode);
  }
  const address = `#${new URLSearchParams(Object.entries(view).filter(([key, value]) => value !== (DEFAULT_VIEW[key] ?? "")))}`;
  if (address !== (location.hash || "#")) history[replace ? "replaceState" : "pushState"](null, "", address);
  redraw();
  if (!moved) return;
  episode?.row?.scrollIntoView({ block: "nearest" });
  document.querySelector("main").scrollTop = byId("events-card").scrollTop = 0;
  // In a narrow window the whole page scrolls, and the list lies above the episode.
  if (episode || scrollY) document.querySelector("main").scrollIntoView();
}

function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const keys = [...Object.keys(view), ...review.columns.map(keyOf)];
  const next = Object.fromEntries(keys.map((key) => [key, given.get(key) ?? DEFAULT_VIEW[key] ?? ""]));
  if (!FILTERS.has(next.filter) || (next.filter === "audit" && !served)) next.filter = DEFAULT_VIEW.filter;
  if (!SORTS.has(next.sort)) next.sort = DEFAULT_VIEW.sort;
  show(next, { replace: true, relist: !listed.length });
  if (next.episode && !episodeAt(next.episode)) tell(`The address asks for the episode '${next.episode}', which this review cannot find. Search for it by its name.`);
}

function step(by, replace) {
  const episode = listed[Math.max(listed.indexOf(current) + by, 0)];
  if (episode) show({ episode: episode.address }, { replace });
}
