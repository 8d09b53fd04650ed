// The page's data, and building its elements. Users' text only ever goes in as text.

// With a server, its figures and labels are replaced whenever a sheet changes.
const review = JSON.parse(document.getElementById("data").textContent);
const { tasks, episodes, served } = review;
const monitored = episodes.some((episode) => episode.monitored);
const COLOURS = { success: "#1a8754", failure: "#cf3a30", stall: "#c98200", line: "#2563c9", quiet: "#9aa4b2" };
const SERIES = ["#2563c9", "#c98200", "#1a8754", "#8250b8", "#cf3a30", "#0e8f9e", "#7d1d17", "#4b5565"];
// Each cause's colour and meaning. The page calls it by the name that the topics use.
const CAUSES = new Map([
  ["no_headway", [COLOURS.stall, "No progress for longer than this part of the task takes"]],
  ["regressed", ["#8250b8", "Progress fell"]],
  ["unexpected_scene", [COLOURS.failure, "An object is not where it belongs at this stage"]],
  ["unexpected_state", ["#0e8f9e", "A joint is not where it belongs at this stage"]],
  ["wrong_order", ["#7d1d17", "A subgoal was skipped"]],
  ["undone", ["#e07bb0", "The result is gone"]],
]);

const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const seconds = (t) => `${t.toFixed(1)} s`;
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const joined = (...parts) => [...new Set(parts)].filter(Boolean).join(" · ");
const colourOf = (cause) => CAUSES.get(cause)?.[0] ?? COLOURS.quiet;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

// Replaces an element's children, and keeps the keyboard's focus on the same button.
function refill(element, children) {
  const buttons = () => [...element.querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  element.replaceChildren(...children.filter(Boolean));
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
function shortPaths(paths) {
  const ends = (count) => paths.map((path) => path.split(/[\\/]/).slice(-count).join("/"));
  let count = 1;
  while (new Set(ends(count)).size < new Set(paths).size && count < 50) count++;
  return ends(count);
}

const FOLDERS = shortPaths(review.folders);

// Plotly reads its labels as HTML, and %{...} in them as a template.
const asLabel = (text) => text.replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`);

function plot(id, traces, layout, config = {}) {
  if (!window.Plotly) return;
  const axis = { gridcolor: "#edf0f4", zeroline: false, fixedrange: true };
  Plotly.react(
    id,
    traces,
    {
      font: { family: "system-ui, sans-serif", size: 12, color: "#4b5565" },
      margin: { l: 44, r: 12, t: 28, b: 42 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      ...layout,
      xaxis: { ...axis, ...layout.xaxis },
      yaxis: { ...axis, ...layout.yaxis },
    },
    { displayModeBar: false, responsive: true, ...config },
  );
}

// The layout for dotted lines across a chart, from pairs of a name and a place.
function guides(places, color) {
  const line = ([, x]) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color, width: 1.5, dash: "dot" } });
  const style = { yref: "paper", y: 1, textangle: -90, xanchor: "right", yanchor: "top", showarrow: false, bgcolor: "#ffffffc0", font: { size: 11, color } };
  return { shapes: places.map(line), annotations: places.map(([name, x]) => ({ text: asLabel(name), x, ...style })) };
}
