// Plays the run's video in step with the events. A video is stretches of robot time, with cuts between.

const videos = dataOf("videos");
const player = byId("video");
const INTO_FRAME_S = 0.01; // a seek to a frame's very start may show the one before

let stretches, playing, camera; // those of the rollout, the one on the screen, and the camera's index

function loadVideo() {
  player.pause();
  stretches = videos
    .filter((video) => [run.id, ""].includes(video.rollout))
    .flatMap((video) =>
      video.stretches.map(([videoMs, stampMs], n) => ({
        video,
        from: videoMs / 1000,
        until: (video.stretches[n + 1]?.[0] ?? Infinity) / 1000,
        time: (stampMs - run.startMs) / 1000,
      })),
    )
    .sort((a, b) => a.time - b.time);
  playing = null;
  byId("player").hidden = byId("play").hidden = !stretches.length;
  if (stretches.length) showCamera(0);
}

function urlOf(video) {
  if (video.mp4) {
    const text = atob(video.mp4);
    const bytes = new Uint8Array(text.length).map((_, n) => text.charCodeAt(n));
    [video.url, video.mp4] = [URL.createObjectURL(new Blob([bytes], { type: "video/mp4" })), ""];
  }
  return video.url;
}

function showCamera(index) {
  const { cameras, tile } = stretches[0].video;
  camera = index;
  // A tile has one shape, whatever the camera's own.
  const [width, height] = (index === 0 && leadFramesNear(time)[0]?.calibration.size) || tile;
  byId("screen").style.aspectRatio = `${width} / ${height}`;
  const squeeze = (height / width) * (tile[0] / tile[1]);
  Object.assign(player.style, { transformOrigin: "top", transform: `scaleY(${squeeze})` });
  Object.assign(player.style, { width: `${cameras.length * 100}%`, left: `${-index * 100}%` });
  const button = (name, n) =>
    html("button", { "data-key": name, "aria-pressed": n === index, onclick: () => showCamera(n) }, name);
  redraw(byId("cameras"), [byId("clock"), cameras.length > 1 && cameras.map(button)]);
  if (playing) drawMarks();
}

function seek() {
  if (!stretches.length) return;
  const stretch = stretches.findLast((other) => other.time <= time) ?? stretches[0];
  if (stretch.video !== playing?.video) player.src = urlOf(stretch.video);
  playing = stretch;
  player.currentTime = Math.min(stretch.from + Math.max(time - stretch.time, 0) + INTO_FRAME_S, stretch.until - INTO_FRAME_S);
  drawMarks();
}

// Only the lead camera stands still, so only its pose is known between the stored frames.
function drawMarks() {
  const calibration = camera === 0 && leadFramesNear(time)[0]?.calibration;
  redraw(byId("marks"), [calibration && marks(calibration, time, step)]);
  byId("clock").textContent = seconds(time);
}

function followVideo() {
  if (player.paused) return;
  const shown = player.currentTime;
  playing = stretches.findLast(({ video, from }) => video === playing.video && from <= shown) ?? playing;
  advanceTo(playing.time + shown - playing.from);
  drawMarks();
  if (time > run.events.at(-1).time) player.pause();
  requestAnimationFrame(followVideo);
}

function togglePlay() {
  if (!player.paused) return player.pause();
  if (step === run.events.length - 1) choose(lists.Events[0]);
  play();
}

const play = () => player.play().catch(() => {}); // it is refused if a pause or a new file overtakes it

player.onplaying = followVideo;
player.onplay = player.onpause = player.onemptied = () => (byId("play").textContent = player.paused ? "Play" : "Pause");
player.onended = () => {
  const next = stretches[stretches.indexOf(playing) + 1];
  if (next && next.time <= run.events.at(-1).time) {
    advanceTo(next.time);
    seek();
    play();
  }
};
player.onerror = () => (byId("clock").textContent = "no video");
byId("play").textContent = "Play";
byId("play").onclick = togglePlay;
