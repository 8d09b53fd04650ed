// The overview's tiles and charts.

// The rates follow the columns' filters alone, since a rate among episodes chosen by their outcome says nothing.
function drawOverview() {
  const covered = episodes.filter(inChosenColumns);
  const judged = monitored || episodes.some(personsOutcome) ? covered : [];
  const chosen = chosenColumns().map((column) => `${column.title} ${nameOf(column, view[keyOf(column)])}`);
  byId("covered").textContent = chosen.length ? `These figures cover ${covered.length} of ${plural(episodes.length, "episode")}: ${chosen.join(", ")}.` : "";
  refill(byId("notes"), review.columns.flatMap(({ notes }) => notes).map((note) => make("p", {}, note)));
  refill(byId("figures"), judged.length ? tiles(judged) : []);
  byId("picked").hidden = !review.picked;
  drawMarking();
  byId("charts").hidden = !monitored;
  byId("audit-card").hidden = !shuffled.length;
  const charted = (auditing() ? episodes : listed).filter((episode) => episode.monitored);
  for (const scope of document.querySelectorAll(".scope")) scope.textContent = `in ${plural(charted.length, "episode")}`;
  drawAlarmChart(charted);
  drawTimes(charted);
  drawComparison(judged);
  byId("audit").textContent = auditReport();
  byId("start-audit").disabled = !nextToAudit();
}

function drawMarking() {
  const marked = episodes.filter((episode) => isNamedByUser(episode) && !hasFailed(episode) && subgoalsOf(episode).length);
  const finished = served && marked.length > 0 && !marked.some(lacksMarks);
  byId("finished").textContent = `Marking is finished: every subgoal is marked in ${plural(marked.length, "episode")}. Next, run headway train on these recordings.`;
  byId("finished").hidden = !finished;
  byId("marking").hidden = monitored || !served || finished;
}

function tiles(covered) {
  const { rate, interval, audit } = summarise(covered);
  const countOf = (filter) => everything.filter(inChosenColumns).filter(FILTERS.get(filter).test).length;
  // A search or a cause is dropped, so that the list has as many as the tile says.
  const tile = (filter, title, detail, value = countOf(filter)) =>
    make("button", { className: "card figure", onclick: () => showCause("", { filter, search: "" }) }, make("span", {}, title), make("b", {}, value), make("small", {}, detail));
  const basis = `${countOf("successes")} of ${covered.length}; ${audit.corrected ? "corrected by the audit; " : ""}95% interval ${range(interval)}`;
  return [
    tile("successes", "Success rate", basis, percent(rate)),
    tile("failures", "Failures", monitored ? "by you, or else by the monitor" : "by you"),
    monitored ? tile("unknown", "Unknown", "such as blind; no success") : tile("unknown", "Not yet judged", "no success in these figures"),
    monitored && tile("invalid", "Invalid starts", "began unlike any demonstration"),
    countOf("disagree") && tile("disagree", "Disagree", "the monitor and a label"),
    countOf("unreadable") && tile("unreadable", "Unreadable", "in no figure"),
  ];
}

function drawAlarmChart(charted) {
  const faults = charted.flatMap(faultsOf).filter(({ cause }) => !view.cause || auditing() || cause === view.cause);
  const traces = [...grouped(faults, ({ cause }) => cause)].map(([cause, own]) => {
    const bars = [...grouped(own, ({ bin }) => bin)];
    return {
      type: "bar",
      name: wordsFor(cause),
      x: bars.map(([bin]) => (bin + 0.5) / BINS),
      y: bars.map(([, each]) => each.length),
      width: 0.92 / BINS,
      marker: { color: colourOf(cause) },
      hoverinfo: "y+name",
      onLegend: () => showCause(cause),
      onPoint: ({ pointIndex }) => showCause(cause, { reached: String(bars[pointIndex][0]) }),
    };
  });
  const highest = Math.max(...[...grouped(faults, ({ bin }) => bin).values()].map((each) => each.length));
  // Different tasks' subgoals lie at different places.
  const [task, other] = new Set(charted.map((episode) => episode.task));
  const levels = other === undefined ? (tasks[task]?.levels ?? []) : [];
  plot("alarm-chart", traces, {
    barmode: "stack",
    ...guides(levels, COLOURS.success),
    xaxis: { range: [0, 1.01], tickformat: ".0%", tick0: 0, dtick: 0.2, showgrid: false, title: { text: "Progress reached" } },
    yaxis: { rangemode: "nonnegative", dtick: highest < 8 ? 1 : undefined, title: { text: "Count" } },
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
