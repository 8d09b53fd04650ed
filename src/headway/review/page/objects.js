// The user's points on the objects and the robot.

let pointing = false;

// A point's field holds its time, its x and y as shares of its camera's image, that camera's number, and its name.
function pointsOf(episode) {
  return namesAfter(CLICK, episode).map((text) => {
    const words = text.split(" ");
    const [t, x, y, camera] = words.slice(0, 4).map(Number);
    return { field: CLICK + text, t, x, y, camera, name: words.slice(4).join(" ") };
  });
}

function togglePointing() {
  if (!served) return tell(READ_ONLY);
  pointing = !pointing && current.video;
  video.pause();
  drawPoints();
}

function pointAt({ offsetX, offsetY }) {
  const [across, y] = [offsetX / video.clientWidth, Math.min(Math.max(offsetY / video.clientHeight, 0), 1)];
  const camera = current.cameras.findIndex(({ span: [from, to] }) => from <= across && across <= to);
  if (!video.videoWidth || !current.curves || camera < 0) return;
  const [from, to] = current.cameras[camera].span;
  // Training takes the first frame from a point's time on, so that is the time of the frame in view.
  const numbers = [current.curves.frameTimes[frameAt(now)], (across - from) / (to - from), y].map((each) => each.toFixed(3));
  const known = [...new Set([...episodes.flatMap(pointsOf).map(({ name }) => name), ROBOT])];
  togglePointing();
  askName("What is this?", (name) => change({ [CLICK + [...numbers, camera, spellingOf(name, known) ?? name].join(" ")]: "yes" }), { known, mayBeRobot: true });
}

function drawPoints() {
  const line = ({ field, t, name }) => make("li", {}, jumpButton(t, name), smallButton("Remove", () => change({ [field]: "" })));
  const points = auditing() ? [] : pointsOf(current);
  const hint = pointing ? "Click on it in the video." : !points.length && "Training looks for the object itself. To choose it, point at it in one episode.";
  refill(byId("points"), [current.clickProblem && make("li", { className: "warning" }, current.clickProblem), ...points.map(line), hint && make("li", { className: "quiet" }, hint)]);
  byId("point").ariaPressed = pointing;
  byId("screen").classList.toggle("pointing", pointing);
}
