// The objects: the user's points on them, and the outlines of those that the bundle sees.

// The overlay's height in pixels, which keeps its text sharp over a small video.
const OVERLAY = 720;
// The pixels across each patch of an outline.
const SMOOTHING = 24;
let pointing = false;
let showObjects = true;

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

function toggleObjects() {
  showObjects = !showObjects;
  drawOverlay();
}

function pointAt({ clientX, clientY }) {
  if (!video.videoWidth || !current.curves) return;
  // The picture lies in the middle of its element, with bars at two sides.
  const box = video.getBoundingClientRect();
  const scale = Math.min(box.width / video.videoWidth, box.height / video.videoHeight);
  const across = 0.5 + (clientX - box.x - box.width / 2) / (scale * video.videoWidth);
  const y = 0.5 + (clientY - box.y - box.height / 2) / (scale * video.videoHeight);
  const camera = current.cameras.findIndex(({ span: [from, to] }) => from <= across && across <= to);
  if (camera < 0 || y < 0 || y > 1) return;
  const [from, to] = current.cameras[camera].span;
  // Training takes the first frame from a point's time on, so that is the time of the frame in view.
  const numbers = [current.curves.frameTimes[frameAt(now)], (across - from) / (to - from), y].map((each) => each.toFixed(3));
  const known = [...new Set([...episodes.flatMap(pointsOf).map(({ name }) => name), ROBOT])];
  togglePointing();
  askName("What is this?", (name) => change({ [CLICK + [...numbers, camera, spellingOf(name, known) ?? name].join(" ")]: "yes" }), { known, mayBeRobot: true });
}

function drawPoints() {
  const line = ({ field, t, name }) =>
    make(
      "li",
      {},
      make("button", { className: "jump", onclick: () => jumpTo(t) }, make("time", {}, seconds(t)), name),
      make("button", { className: "small", onclick: () => change({ [field]: "" }) }, "Remove"),
    );
  const points = auditing() ? [] : pointsOf(current);
  const hint = pointing ? "Click on it in the video." : !points.length && "Training looks for the object itself. To choose it, point at it in one episode.";
  refill(byId("points"), [current.clickProblem && make("li", { className: "warning" }, current.clickProblem), ...points.map(line), hint && make("li", { className: "quiet" }, hint)]);
  byId("point").ariaPressed = pointing;
  byId("screen").classList.toggle("pointing", pointing);
}

function drawOverlay() {
  const maps = auditing() ? [] : (current.curves?.objectMaps ?? []);
  Object.assign(byId("show-objects"), { hidden: !maps.length || !current.video, ariaPressed: showObjects });
  const canvas = Object.assign(byId("overlay"), { width: (OVERLAY * video.videoWidth) / (video.videoHeight || 1), height: OVERLAY });
  const sample = maps.findLast(({ t }) => t <= now + 0.011);
  if (showObjects && sample) drawMaps(canvas, sample, (map) => (map.outline ??= outlinePicture(map)));
  const pen = Object.assign(canvas.getContext("2d"), { font: "600 30px system-ui, sans-serif", fillStyle: "white", strokeStyle: "#10151d", lineWidth: 6, lineJoin: "round" });
  for (const { x, y, camera, name } of auditing() ? [] : pointsOf(current).filter(({ t }) => frameAt(t) === frameAt(now))) {
    const [from, to] = current.cameras[camera].span;
    const [left, top, side] = [(from + x * (to - from)) * canvas.width, y * OVERLAY, x > 0.7 ? -1 : 1];
    pen.beginPath();
    pen.arc(left, top, 9, 0, 2 * Math.PI);
    pen.stroke();
    pen.fill();
    pen.textAlign = side > 0 ? "left" : "right";
    for (const draw of ["strokeText", "fillText"]) pen[draw](name, left + 18 * side, top + 10);
  }
}

// A line around the patches in which an object is likelier than not, with a faint tint inside it.
function outlinePicture({ cells, columns }) {
  const rows = cells.length / columns;
  const small = make("canvas", { width: columns, height: rows });
  small.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from([...cells].flatMap((digit) => [0, 0, 0, 25.5 * parseInt(digit, 16)])), columns), 0, 0);
  const [width, height] = [SMOOTHING * columns, SMOOTHING * rows];
  const picture = make("canvas", { width, height });
  const pen = picture.getContext("2d", { willReadFrequently: true });
  pen.drawImage(small, 0, 0, width, height);
  const [smooth, outline] = [pen.getImageData(0, 0, width, height).data, new ImageData(width, height)];
  const inside = (pixel) => smooth[4 * pixel + 3] > 127;
  for (let pixel = 0; pixel < width * height; pixel++) {
    if (inside(pixel)) outline.data.set([0, 229, 255, [-2, 2, -2 * width, 2 * width].every((by) => inside(pixel + by)) ? 40 : 255], 4 * pixel);
  }
  pen.putImageData(outline, 0, 0);
  return picture;
}

byId("point").onclick = togglePointing;
byId("show-objects").onclick = toggleObjects;
