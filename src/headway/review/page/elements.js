// Building the page. Users' text only ever goes in as text.

const { tasks, episodes, sheets } = JSON.parse(document.getElementById("data").textContent);
const COLOURS = { success: "#1a8754", failure: "#cf3a30", stall: "#c98200", blind: "#8250b8", line: "#2563c9" };
const CAUSES = {
  no_headway: "no headway",
  regressed: "lost ground",
  unexpected_scene: "object out of place",
  unexpected_state: "joint out of place",
  wrong_order: "wrong order",
  undone: "result undone",
  goal_reached: "goal reached",
};

const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const seconds = (t) => `${t.toFixed(1)} s`;
const inWords = (cause) => (Object.hasOwn(CAUSES, cause) ? CAUSES[cause] : cause);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

function fillOptions(select, names) {
  select.replaceChildren(...names.map((name) => new Option(name)));
}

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
