// The page's data, and building its elements. Users' text only ever goes in as text.

// With a server, its columns and labels are replaced whenever a sheet changes.
const review = JSON.parse(document.getElementById("data").textContent);
const { tasks, episodes, served } = review;
const monitored = episodes.some((episode) => episode.monitored);
const COLOURS = { success: "#1a8754", failure: "#cf3a30", stall: "#c98200", line: "#2563c9", quiet: "#9aa4b2" };
const SERIES = ["#2563c9", "#c98200", "#1a8754", "#8250b8", "#cf3a30", "#0e8f9e", "#7d1d17", "#4b5565"];

const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const range = ([low, high]) => `${percent(low)} to ${percent(high)}`;
const seconds = (t) => `${t.toFixed(1)} s`;
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const joined = (...parts) => [...new Set(parts)].filter(Boolean).join(" · ");

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

const link = (onclick, ...children) => make("button", { className: "link", onclick }, ...children);
const smallButton = (title, onclick, key) => make("button", { className: "small", onclick }, title, key && make("kbd", {}, key));

// Replaces an element's children, unless they are the same. The keyboard's focus stays on the same button.
function refill(element, children) {
  const next = children.filter(Boolean);
  if (next.length === element.childNodes.length && next.every((child, n) => child === element.childNodes[n])) return;
  const buttons = () => [...element.querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  element.replaceChildren(...next);
  buttons()[focused]?.focus();
}

// Options are pairs of a value and its text. An open menu would close if it were rebuilt.
function fillOptions(select, options, value) {
  if (select.dataset.options !== JSON.stringify(options)) {
    select.dataset.options = JSON.stringify(options);
    select.replaceChildren(...options.map(([each, text]) => new Option(text, each)));
  }
  select.value = value;
}

// The shortest ends of the paths that still tell them apart.
function shortPaths(paths, count = 1) {
  const ends = (count) => paths.map((path) => path.split(/[\\/]/).slice(-count).join("/"));
  while (new Set(ends(count)).size < new Set(paths).size && count < 50) count++;
  return ends(count);
}

// The items in lists by their keys, in the order in which those first come.
function grouped(items, keyFor) {
  const groups = new Map();
  for (const item of items) (groups.get(keyFor(item)) ?? groups.set(keyFor(item), []).get(keyFor(item))).push(item);
  return groups;
}
