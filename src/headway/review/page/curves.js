// The open episode's curves: its progress, and how near each signal came to an alarm.

// The scrubber in style.css lies over the plots by these margins.
const MARGIN = { l: 48, r: 16, t: 6, b: 22, autoexpand: false };
// The share of its limit at which a signal's curve is cut, so that the limit stays in view.
const HIGHEST = 2;

// Each script in episodes/ calls this.
function takeCurves(id, curves) {
  episodes.find((episode) => episode.id === id).curves = curves;
  if (current?.id !== id || auditing()) return;
  if (current.monitored) drawCurves();
  drawPlayhead();
}

function loadCurves(episode) {
  if (episode.curves) return;
  document.head.append(make("script", { src: `episodes/${episode.id}.js`, onload: ({ target }) => target.remove() }));
}

function drawCurves() {
  const { band, bandOf } = tasks[current.task];
  const { t = [], progress = [], success_probability: probability = [], signals = {} } = current.curves ?? {};
  const heightAt = (when) => progress[Math.max(t.findLastIndex((each) => each <= when + 0.006), 0)];
  const edge = (column) => ({ x: band.map((row) => row[0]), y: band.map((row) => row[column]), mode: "lines", line: { width: 0 } });
  const curve = (name, y, line) => ({ name, x: t, y, mode: "lines", line });
  const marks = (name, times, marker, more) => ({ name, x: times, y: times.map(heightAt), mode: "markers", marker, ...more });
  const alarms = (kind) => trueAlarmsOf(current).filter((alarm) => alarm.kind === kind).map((alarm) => alarm.t);
  const [done, onset] = [timesOf(current), onsetOf(current)];
  const named = { mode: "markers+text", text: [...done.keys()].map(asLabel), textposition: "top left", showlegend: false };
  const traces = [
    { ...edge(1), showlegend: false },
    { ...edge(2), fill: "tonexty", fillcolor: "#e3e9f2", name: `Range of 8 in 10 ${bandOf}` },
    curve("Success probability", probability, { color: COLOURS.success, width: 1.5 }),
    curve("Progress", progress, { color: COLOURS.line, width: 2.5 }),
    marks("Subgoals", [...done.values()], { color: COLOURS.success, size: 9 }, named),
    marks("Stall", alarms("stall"), { color: COLOURS.stall, size: 13, symbol: "square" }),
    marks("Failure", alarms("failure"), { color: COLOURS.failure, size: 13, symbol: "x" }),
  ];
  const xaxis = { range: [0, current.seconds || 1], ticksuffix: " s" };
  const marked = guides(onset === undefined ? [] : [["onset", onset]], COLOURS.failure);
  const yaxis = { range: [-0.04, 1.2], tickformat: ".0%", dtick: 0.5 };
  plot("curve", traces, { margin: MARGIN, xaxis, yaxis, ...marked }, { staticPlot: true });

  const shares = Object.entries(signals).map(([cause, y]) =>
    curve(wordsFor(cause), y.map((share) => Math.min(share, HIGHEST)), { color: colourOf(cause), width: 1.8 }),
  );
  byId("signals").hidden = byId("signals-legend").hidden = !shares.length;
  if (!shares.length) return;
  const limit = { type: "line", xref: "paper", x0: 0, x1: 1, y0: 1, y1: 1, line: { color: "#4b5565", width: 1, dash: "dash" } };
  const scale = { range: [-0.08, HIGHEST + 0.08], tickvals: [0, 1, HIGHEST], ticktext: ["0", "alarm", `${HIGHEST}×`] };
  plot("signals", shares, { margin: MARGIN, xaxis, yaxis: scale, shapes: [limit] }, { staticPlot: true });
}
