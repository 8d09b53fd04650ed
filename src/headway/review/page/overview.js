// The overview's tiles and charts.

const range = ([low, high]) => `${percent(low)} to ${percent(high)}`;
const countOf = (filter) => everything.filter(FILTERS.get(filter).test).length;

function drawOverview() {
  const { rate, interval, audit } = review.figures.all;
  const share = `${countOf("successes")} of ${episodes.length}`;
  const basis = `${share}; ${audit.corrected ? "corrected by the audit; " : ""}95% interval ${range(interval)}`;
  refill(byId("figures"), [
    tile("successes", "Success rate", basis, make("b", {}, percent(rate))),
    tile("failures", "Failures", "by you, or else by the monitor"),
    monitored ? tile("unknown", "Unknown", "such as blind; no success") : tile("unknown", "Not yet judged", "recorded without a bundle"),
    monitored && tile("invalid", "Invalid starts", "began unlike any demonstration"),
    countOf("disagree") && tile("disagree", "Disagree", "the monitor and a label"),
    countOf("unreadable") && tile("unreadable", "Unreadable", "in no figure"),
  ]);
  byId("picked").hidden = !review.picked;
  byId("marking").hidden = monitored || !served;
  byId("charts").hidden = !monitored;
  byId("audit-card").hidden = !shuffled.length;
  const charted = (auditing() ? episodes : listed).filter((episode) => episode.monitored);
  for (const scope of document.querySelectorAll(".scope")) scope.textContent = `in ${plural(charted.length, "episode")}`;
  drawAlarmChart(charted);
  drawTimes(charted);
  drawComparison();
  byId("audit").textContent = auditReport();
  byId("start-audit").disabled = !nextToAudit();
}

// A search or a cause is dropped, so that the list has as many as the tile says.
function tile(filter, title, detail, value = make("b", {}, countOf(filter))) {
  const onclick = () => show({ filter, cause: "", search: "" });
  return make("button", { className: "card figure", onclick }, make("span", {}, title), value, make("small", {}, detail));
}

function drawAlarmChart(charted) {
  const byCause = new Map();
  const add = (cause, progress) => (byCause.get(cause) ?? byCause.set(cause, []).get(cause)).push(Math.min(progress, 0.999));
  for (const episode of charted) {
    const alarms = trueAlarmsOf(episode);
    for (const { cause, progress } of alarms) if (!view.cause || auditing() || cause === view.cause) add(cause, progress);
    if (!alarms.length && outcomeOf(episode) === "failure") add("no_alarm", episode.progress);
  }
  const xbins = { start: 0, end: 1, size: 0.05 };
  const traces = [...byCause].map(([cause, x]) => ({ type: "histogram", x, name: asLabel(cause), xbins, marker: { color: colourOf(cause) } }));
  const heights = Array(20).fill(0);
  for (const progress of [...byCause.values()].flat()) heights[Math.floor(20 * progress)]++;
  // Different tasks' subgoals lie at different places.
  const [task, other] = new Set(charted.map((episode) => episode.task));
  const levels = other === undefined ? (tasks[task]?.levels ?? []) : [];
  plot("alarm-chart", traces, {
    barmode: "stack",
    bargap: 0.08,
    showlegend: true,
    ...guides(levels, COLOURS.success),
    xaxis: { range: [0, 1.01], tickformat: ".0%", showgrid: false, title: { text: "Progress reached" } },
    yaxis: { rangemode: "nonnegative", dtick: Math.max(...heights) < 8 ? 1 : undefined, title: { text: "Count" } },
    ...(!traces.length && { annotations: [{ text: "None", showarrow: false, xref: "paper", yref: "paper" }] }),
  });
}

function drawTimes(charted) {
  const [x, y] = [[], []];
  for (const episode of charted) {
    let before = 0;
    for (const [name, t] of [...timesOf(episode)].sort((a, b) => a[1] - b[1])) {
      x.push(t - before);
      y.push(asLabel(name));
      before = t;
    }
  }
  const marker = { color: COLOURS.line, size: 4 };
  plot("times", [{ type: "box", orientation: "h", x, y, marker, line: { width: 1.5 }, hoverinfo: "x" }], {
    xaxis: { rangemode: "tozero", ticksuffix: " s", title: { text: "Time since the previous subgoal" } },
    yaxis: { type: "category", autorange: "reversed", automargin: true, ticklabelstandoff: 6 },
  });
}
