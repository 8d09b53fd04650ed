// Shows the figures of `headway compare`: the groups, their pairs, and the rates by day.

const tableRow = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));

function drawComparison(covered) {
  const offered = review.columns.filter(({ groups }) => groups);
  const column = offered.find(({ title }) => title === view.group) ?? offered[0];
  byId("comparison").hidden = !column || !covered.length;
  drawDays(covered, column);
  if (byId("comparison").hidden) return;
  fillOptions(byId("group"), offered.map(({ title }) => [title, title]), column.title);
  const groups = groupsOf(covered, column);
  const titles = ["", "Successes", "Rate", "", "95% interval", "Final progress", "Time to success", "Invalid starts", "Unknown"];
  refill(byId("groups"), [tableRow("th", titles), ...groups.flatMap((group) => groupRows(group, column))]);
  const pairs = (groups.length * (groups.length - 1)) / 2 <= review.comparison.most_pairs ? pairsOf(groups) : null;
  const tests = pairs?.map((pair) => pairRow(pair, column)) ?? [tableRow("td", [`To test so many pairs, run headway compare --by ${column.title}.`])];
  const heading = pairs?.length && tableRow("th", ["Fisher's exact test, corrected for the number of pairs", "Difference", "p", ""]);
  refill(byId("pairs"), [heading, ...tests]);
}

// A group's figures and, below them, the causes of its failures.
function groupRows(group, column) {
  const { name, successes, episodes: count, rate, interval, audit, mean_progress: progress, time_to_success: time } = group;
  const chosen = { [keyOf(column)]: name };
  const shown = make("div", {}, percent(rate), audit.corrected && make("small", {}, "audited"));
  const rest = [progress === null ? "–" : percent(progress), time === null ? "–" : seconds(time), group.invalid_starts, group.unknown];
  const title = link(() => show(chosen), make("b", {}, nameOf(column, name)));
  const row = tableRow("td", [title, `${successes} of ${count}`, shown, whisker(rate, interval), range(interval), ...rest]);
  row.cells[3].onclick = title.onclick;
  const fault = ({ count, cause, subgoal }) =>
    link(() => showCause(cause, { ...chosen, filter: "failures", search: "", during: subgoal ?? UNNAMED }), `${count} × ${wordsFor(cause)}${subgoal ? ` on the way to ${subgoal}` : ""}`);
  const faults = monitored ? group.failures_by.map(fault) : [];
  return [row, faults.length && make("tr", { className: "faults" }, make("td", { colSpan: row.cells.length }, ...faults))];
}

function pairRow({ names, difference, p, significant, more_trials: more }, column) {
  const verdict = significant ? "They differ" : more === null ? "Too alike to settle" : `About ${plural(more, "more trial")} of each would settle it`;
  const points = `${difference > 0 ? "+" : ""}${Math.round(100 * difference)} points`;
  return tableRow("td", [names.map((name) => nameOf(column, name)).join(" against "), points, p.toPrecision(2), verdict]);
}

const whisker = (rate, [low, high]) => make("div", { className: "whisker", style: `--low: ${100 * low}%; --high: ${100 * high}%; --rate: ${100 * rate}%` });

// One line for each group, or one for all the episodes. Days whose order is not certain get no chart.
function drawDays(covered, column) {
  const day = review.columns.find(({ is_day, own }) => is_day && own) ?? review.columns.find(({ is_day }) => is_day);
  const dated = day?.ordered ? covered.filter((episode) => cellOf(episode, day) !== UNNAMED) : [];
  byId("days-card").hidden = !dated.length;
  if (!dated.length) return;
  const places = membersOf(dated, day).map(([name]) => name);
  const groups = column && column !== day ? membersOf(dated, column) : [];
  const series = groups.length > 1 && groups.length <= SERIES.length ? groups : [["", dated]];
  const traces = series.map(([name, members], n) => {
    const [own, chosen] = [groupsOf(members, day), name ? { [keyOf(column)]: name } : {}];
    return {
      name: name && nameOf(column, name),
      // Groups stand a little apart, so that their intervals do not overlap.
      x: own.map((each) => places.indexOf(each.name) + 0.04 * (n - (series.length - 1) / 2)),
      y: own.map(({ rate }) => rate),
      text: own.map((each) => `${asLabel(each.name)}: ${each.successes} of ${each.episodes}`),
      error_y: { array: own.map(({ rate, interval }) => interval[1] - rate), arrayminus: own.map(({ rate, interval }) => rate - interval[0]), thickness: 1, width: 3 },
      mode: "lines+markers",
      hoverinfo: "text+name",
      marker: { color: SERIES[n], size: 8 },
      onLegend: () => show(chosen),
      onPoint: ({ pointIndex }) => show({ ...chosen, [keyOf(day)]: own[pointIndex].name }),
    };
  });
  const ticks = [...places.keys()].filter((n) => n % Math.ceil(places.length / 6) === 0);
  plot("days", traces, {
    xaxis: { range: [-0.5, places.length - 0.5], tickvals: ticks, ticktext: ticks.map((n) => asLabel(places[n])) },
    yaxis: { range: [-0.04, 1.04], tickformat: ".0%" },
  });
}
