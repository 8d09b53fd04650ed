// What lies over the video: the heat map, the outlines of the objects that the bundle sees, and the user's points.

// The seconds for which a log's heat map shows. A log has one at each alarm only.
const BRIEF = 1;
// The pixels across each patch of an outline.
const SMOOTHING = 24;
const hiddenLayers = new Set();

function toggleLayer(id) {
  if (!hiddenLayers.delete(id)) hiddenLayers.add(id);
  drawOverlays();
}

function drawOverlays() {
  drawMaps("heat", current.curves?.heatMaps, heatPicture);
  drawMaps("outlines", current.curves?.objectMaps, outlinePicture);
  const points = auditing() ? [] : pointsOf(current).filter(({ t }) => frameAt(t) === frameAt(now));
  refill(byId("dots"), points.map(({ x, y, camera, name }) => over(current.cameras[camera], [x, y, x, y], make("i", { className: x > 0.7 ? "flipped" : "" }, name))));
}

// Puts the element over a part of a camera's image, whose edges are shares of that image.
function over({ span: [from, to] }, [left, top, right, bottom], element) {
  const shares = { left: from + left * (to - from), top, width: (right - left) * (to - from), height: bottom - top };
  for (const [side, share] of Object.entries(shares)) element.style[side] = `${100 * share}%`;
  return element;
}

function drawMaps(id, samples, pictureOf) {
  const sample = auditing() || hiddenLayers.has(id) ? null : samples?.findLast(({ t }) => t <= now + 0.011);
  const cameras = sample && !(sample.brief && now - sample.t > BRIEF) ? current.cameras.filter(({ name }) => Object.hasOwn(sample.cameras, name)) : [];
  const layer = (camera, map) => (map.picture ??= over(camera, map.crop, pictureOf(map)));
  refill(byId(id), cameras.map((camera) => layer(camera, sample.cameras[camera.name])));
  Object.assign(byId(`show-${id}`), { hidden: auditing() || !samples?.length || !current.video, ariaPressed: !hiddenLayers.has(id) });
}

// A pixel for each patch, coloured by its share of the limit.
function patchPicture({ cells, columns }, colour) {
  const picture = make("canvas", { width: columns, height: cells.length / columns });
  const pixels = [...cells].flatMap((digit) => colour(Math.min(parseInt(digit, 16) / 10, 1)));
  picture.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), columns), 0, 0);
  return picture;
}

// Clear where the scene is as expected, then yellow, and red at the alarm's limit.
const heatPicture = (map) => patchPicture(map, (share) => [255, 230 * (1 - share * share), 0, 140 * Math.max(1.25 * share - 0.25, 0)]);

// A line around the patches in which an object is likelier than not, with a faint tint inside it.
function outlinePicture(map) {
  const patches = patchPicture(map, (share) => [0, 0, 0, 255 * share]);
  const [width, height] = [SMOOTHING * patches.width, SMOOTHING * patches.height];
  const pen = make("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
  pen.drawImage(patches, 0, 0, width, height);
  const [smooth, outline] = [pen.getImageData(0, 0, width, height).data, new ImageData(width, height)];
  const inside = (pixel) => smooth[4 * pixel + 3] > 127;
  for (let pixel = 0; pixel < width * height; pixel++) {
    if (inside(pixel)) outline.data.set([0, 229, 255, [-2, 2, -2 * width, 2 * width].every((by) => inside(pixel + by)) ? 40 : 255], 4 * pixel);
  }
  pen.putImageData(outline, 0, 0);
  return pen.canvas;
}
