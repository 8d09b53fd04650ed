// Charts, drawn by Plotly. Their legends are the page's own, which wrap at any width.

// Plotly reads its labels as HTML, and %{...} in them as a template.
const asLabel = (text) => text.replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`);

// A trace's `name` is plain text. It may have `onLegend`, and `onPoint`, which takes the clicked point.
function plot(id, traces, layout, config = {}) {
  const named = traces.filter(({ name, x, showlegend }) => name && x.length && showlegend !== false);
  if (byId(`${id}-legend`)) refill(byId(`${id}-legend`), named.map(legendEntry));
  if (!window.Plotly) return;
  const axis = { gridcolor: "#edf0f4", zeroline: false, fixedrange: true };
  Plotly.react(
    id,
    traces.map(({ name = "", onLegend, onPoint, ...trace }) => ({ ...trace, name: asLabel(name) })),
    {
      font: { family: "system-ui, sans-serif", size: 12, color: "#4b5565" },
      margin: { l: 44, r: 12, t: 8, b: 42 },
      showlegend: false,
      ...layout,
      xaxis: { ...axis, ...layout.xaxis },
      yaxis: { ...axis, ...layout.yaxis },
    },
    { displayModeBar: false, responsive: true, ...config },
  );
  byId(id).removeAllListeners("plotly_click");
  byId(id).on("plotly_click", ({ points: [point] }) => traces[point.curveNumber].onPoint?.(point));
}

function legendEntry({ name, fillcolor, marker, line, onLegend }) {
  const swatch = make("i", { style: `background: ${fillcolor ?? (marker ?? line).color}` });
  return onLegend ? link(onLegend, swatch, name) : make("span", {}, swatch, name);
}

// The layout for dotted lines across a chart, from pairs of a name and a place.
function guides(places, color) {
  const line = ([, x]) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color, width: 1.5, dash: "dot" } });
  const style = { yref: "paper", y: 1, textangle: -90, xanchor: "right", yanchor: "top", showarrow: false, bgcolor: "#ffffffc0", font: { size: 11, color } };
  return { shapes: places.map(line), annotations: places.map(([name, x]) => ({ text: asLabel(name), x, ...style })) };
}
