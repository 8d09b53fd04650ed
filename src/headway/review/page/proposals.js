// The times that the server proposes for the open episode. They are no labels until they are confirmed.

let proposals = { episode: null, times: {} };
let proposalsAsked = "";

// The open episode's marks, and for its other subgoals the monitor's times or the proposed ones.
const shownTimes = () => timesOf(current, proposals.episode === current && !hasFailed(current) ? proposals.times : current.done);
const lacksMarks = (episode) => isNamedByUser(episode) && !hasFailed(episode) && subgoalsOf(episode).some((name) => !markOf(episode, name));

// They follow from the marks of all episodes, so they are asked for again whenever a sheet changes.
async function loadProposals() {
  const [episode, asked] = [current, `${current.id} ${review.version}`];
  if (!served || !lacksMarks(episode) || asked === proposalsAsked) return;
  proposalsAsked = asked;
  const times = await ask(`proposals/${episode.id}`).catch(() => null);
  if (asked !== proposalsAsked) return;
  if (!times || current !== episode) return void (proposalsAsked = "");
  proposals = { episode, times };
  drawEpisode();
}

// Only the times that are in view are confirmed.
function confirmTimes() {
  const unconfirmed = [...shownTimes()].filter(([name]) => subgoalsOf(current).includes(name) && !markOf(current, name));
  change(Object.fromEntries(unconfirmed.map(([name, t]) => [SUBGOAL + name, t.toFixed(2)])));
  if (!served || !isNamedByUser(current) || !subgoalsOf(current).length || lacksMarks(current)) return;
  const place = listed.indexOf(current) + 1;
  show({ episode: [...listed.slice(place), ...listed.slice(0, place)].find(lacksMarks)?.address ?? "" });
}
