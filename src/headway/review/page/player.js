// The open episode's video, with its playhead.

const video = byId("video");
const stills = new Map();
let now = 0;
let download = new AbortController();

// A browser cannot seek in a video from a server without range requests, but can in a copy of it.
async function loadVideo(episode) {
  download.abort();
  URL.revokeObjectURL(video.src);
  [now, download] = [0, new AbortController()];
  stills.clear();
  video.removeAttribute("src");
  video.load();
  if (!episode?.video) return;
  const [path, { signal }] = [`episodes/${episode.id}.mp4`, download];
  const source = location.protocol === "file:" ? path : await fetch(path, { signal }).then((response) => response.blob()).then(URL.createObjectURL, () => path);
  if (!signal.aborted) video.src = source;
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
  seek(now - 1);
  play();
}

// A play that a change of episode cuts short is no error.
const play = () => video.play().catch(() => {});
const togglePlay = () => (video.paused ? play() : video.pause());

function drawPlayhead() {
  byId("playhead").style.left = `${100 * Math.min(now / (current.seconds || 1), 1)}%`;
  byId("clock").textContent = current.video ? `${video.paused ? "Play" : "Pause"} · ${seconds(now)}` : "No video";
  drawOverlays();
}

// A picture of the open episode at a time. It stays empty until the video has loaded.
function stillAt(t, label) {
  if (!stills.has(label)) stills.set(label, make("video", { muted: true, preload: "auto", ariaLabel: label, tabIndex: -1 }));
  const still = stills.get(label);
  still.onloadedmetadata = () => (still.currentTime = t + 0.005);
  if (still.readyState) still.onloadedmetadata();
  else if (video.src && !still.src) still.src = video.src;
  return still;
}

function followVideo() {
  if (!current?.video || !video.readyState) return;
  now = Math.min(video.currentTime, current.seconds);
  drawPlayhead();
}

video.onclick = (event) => (pointing ? pointAt(event) : togglePlay());
video.ontimeupdate = video.onpause = followVideo;
video.onplay = function eachFrame() {
  followVideo();
  if (!video.paused) requestAnimationFrame(eachFrame);
};
video.onloadedmetadata = () => {
  byId("picture").style.setProperty("--aspect", video.videoWidth / video.videoHeight);
  seek(now);
  for (const still of byId("subgoals").querySelectorAll("video:not([src])")) still.src = video.src;
};
video.onloadeddata = video.onerror = beginDwell;
byId("scrub").onpointerdown = byId("scrub").onpointermove = ({ buttons, clientX }) => {
  const { left, width } = byId("scrub").getBoundingClientRect();
  if (buttons === 1) seek(((clientX - left) / width) * current.seconds);
};
