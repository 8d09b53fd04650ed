// The open episode's video, with its heat map and playhead.

const LEAD_IN = 1;
// The seconds for which a log's heat map shows. A log has one at each alarm only.
const BRIEF = 1;
const video = byId("video");
let now = 0;
let showHeat = true;
let source = "";
const stills = new Map();

// A browser cannot seek in a video from a server without range requests, but can in a copy of it.
async function sourceOf(episode) {
  const path = `episodes/${episode.id}.mp4`;
  if (served || location.protocol === "file:") return path;
  return fetch(path).then((response) => response.blob()).then(URL.createObjectURL, () => path);
}

async function loadVideo(episode) {
  if (source.startsWith("blob:")) URL.revokeObjectURL(source);
  [now, source] = [0, ""];
  stills.clear();
  video.removeAttribute("src");
  video.load();
  if (!episode?.video) return;
  const found = await sourceOf(episode);
  if (current === episode && !source) video.src = source = found;
  else if (found.startsWith("blob:")) URL.revokeObjectURL(found);
}

function seek(t) {
  now = Math.min(Math.max(t, 0), current.seconds);
  if (video.readyState) video.currentTime = now;
  drawPlayhead();
}

function jumpTo(t) {
  video.pause();
  // Times are rounded, and a time just before a frame would show the frame before it.
  seek(t + 0.005);
}

// The number of the frame that the video shows at a time.
const frameAt = (t) => Math.max((current.curves?.frameTimes ?? []).findLastIndex((each) => each <= t + 1e-6), 0);

function stepFrame(by) {
  const t = current.curves?.frameTimes[frameAt(now) + by];
  if (t !== undefined) jumpTo(t);
}

function replayMoment() {
  seek(now - LEAD_IN);
  play();
}

// A play that a change of episode cuts short is no error.
const play = () => video.play().catch(() => {});
const togglePlay = () => (video.paused ? play() : video.pause());

function toggleHeat() {
  showHeat = !showHeat;
  drawPlayhead();
}

function drawPlayhead() {
  byId("playhead").style.left = `${100 * Math.min(now / (current.seconds || 1), 1)}%`;
  Object.assign(byId("position"), { max: current.seconds, value: now });
  byId("clock").textContent = current.video ? `${video.paused ? "Play" : "Pause"} · ${seconds(now)}` : "No video";
  drawHeat();
  drawOverlay();
}

// Draws each camera's map over the part of the video that the bundle looks at.
function drawMaps(canvas, sample, pictureOf) {
  const { width, height } = canvas;
  for (const { name, span: [from, to] } of current.cameras.filter(({ name }) => Object.hasOwn(sample.cameras, name))) {
    const [left, top, right, bottom] = sample.cameras[name].crop;
    const across = (to - from) * width;
    canvas.getContext("2d").drawImage(pictureOf(sample.cameras[name]), from * width + left * across, top * height, (right - left) * across, (bottom - top) * height);
  }
}

// The canvas has the video's shape, so the two are fitted to the screen alike.
function drawHeat() {
  const maps = auditing() ? [] : (current.curves?.heatMaps ?? []);
  byId("show-heat").hidden = !maps.length || !current.video;
  byId("show-heat").ariaPressed = showHeat;
  const [width, height] = [video.videoWidth, video.videoHeight];
  const canvas = Object.assign(byId("heat"), { width, height });
  const sample = maps.findLast(({ t }) => t <= now + 0.011);
  if (showHeat && sample && !(sample.brief && now - sample.t > BRIEF)) drawMaps(canvas, sample, heatPicture);
}

// A pixel for each patch: clear where it is as expected, then yellow, and red at the alarm's limit.
function heatPicture({ cells, columns }) {
  const picture = make("canvas", { width: columns, height: cells.length / columns });
  const pixels = [...cells].flatMap((digit) => {
    const share = Math.min(parseInt(digit, 16) / 10, 1);
    return [255, 230 * (1 - share * share), 0, 140 * Math.max(1.25 * share - 0.25, 0)];
  });
  picture.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), columns), 0, 0);
  return picture;
}

// A picture of the open episode at a time. It stays empty until the video has loaded.
function stillAt(t, label) {
  if (!stills.has(label)) stills.set(label, make("video", { muted: true, preload: "auto", ariaLabel: label, tabIndex: -1 }));
  const still = stills.get(label);
  still.onloadedmetadata = () => (still.currentTime = t + 0.005);
  if (still.readyState) still.onloadedmetadata();
  else if (source && !still.src) still.src = source;
  return still;
}

function followVideo() {
  if (!current?.video || !video.readyState) return;
  now = Math.min(video.currentTime, current.seconds);
  drawPlayhead();
}

video.onclick = (event) => (pointing ? pointAt(event) : togglePlay());
byId("play").onclick = togglePlay;
video.ontimeupdate = video.onpause = followVideo;
video.onplay = function eachFrame() {
  followVideo();
  if (!video.paused) requestAnimationFrame(eachFrame);
};
video.onloadedmetadata = () => {
  seek(now);
  for (const still of byId("subgoals").querySelectorAll("video:not([src])")) still.src = source;
};
video.onloadeddata = video.onerror = beginDwell;
byId("show-heat").onclick = toggleHeat;
byId("position").oninput = ({ target }) => seek(Number(target.value));
byId("scrub").onpointerdown = byId("scrub").onpointermove = ({ buttons, clientX }) => {
  const { left, width } = byId("scrub").getBoundingClientRect();
  if (buttons === 1) seek(((clientX - left) / width) * current.seconds);
};
