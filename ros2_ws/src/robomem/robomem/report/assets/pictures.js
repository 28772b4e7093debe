// The stored frames and the model's pictures: galleries, enlarging, and each thing's portrait.

const pictures = new Map(Object.entries(dataOf("pictures")));
const ROLES = { skill_started: "before the skill", skill_completed: "after the skill" };

const sourceOf = (picture) => `data:image/jpeg;base64,${picture.jpeg}`;
const timeOf = (picture) => (picture.stampMs - run.startMs) / 1000;
const captionOf = (frame) => `${frame.camera.replace(/[ _-]?camera$/, "")} camera at ${seconds(timeOf(frame))}`.trim();
const framesOf = (event) => event.frames.map((name) => pictures.get(name)).filter(Boolean);

function figure(picture, caption, at, { wide = false, enlarged = false } = {}) {
  const zoom = byId("zoom");
  const enlarge = () => {
    zoom.replaceChildren(figure(picture, caption, at, { enlarged: true }));
    zoom.showModal();
  };
  const letters = enlarged ? 56 : wide ? 32 : 18;
  return html(
    "figure",
    { class: wide ? "wide" : "" },
    html(
      "button",
      { class: "picture", onclick: enlarged ? () => zoom.close() : enlarge },
      html("img", { src: sourceOf(picture), alt: caption }),
      picture.calibration && marks(picture.calibration, timeOf(picture), at, { letters }),
    ),
    html("figcaption", {}, caption),
  );
}

function gallery(title, figures, names) {
  const missing = names.filter((name) => !pictures.has(name)).length;
  return (
    names.length > 0 && [
      html("h3", {}, title),
      html("div", { class: "frames group" }, figures),
      missing > 0 && html("p", { class: "quiet missing" }, `Not in this page: ${count(missing, "picture")}.`),
    ]
  );
}

// An event's frames are a few looks through each camera. The lead camera's come first, and large.
function evidence(title, event, at) {
  const frames = framesOf(event);
  const looks = [...new Set(frames.filter(({ camera }) => camera === frames[0].camera).map(timeOf))];
  const figures = frames
    .toSorted((a, b) => (b.camera === frames[0].camera) - (a.camera === frames[0].camera))
    .map((frame) => {
      const look = Math.max(looks.findLastIndex((moment) => moment <= timeOf(frame) + 0.05), 0);
      const role = [ROLES[event.type], looks.length > 1 && `look ${look + 1} of ${looks.length}`];
      const caption = [captionOf(frame), ...role].filter(Boolean).join(", ");
      return figure(frame, caption, at, { wide: frame.camera === frames[0].camera });
    });
  return gallery(title, figures, event.frames);
}

function shownToModel(event) {
  const captionOf = (n) => event.captions[n]?.replace(/:$/, "") || `Picture ${n + 1}`;
  const figures = event.shown.map((name, n) => pictures.has(name) && figure(pictures.get(name), captionOf(n)));
  return gallery("Shown to the model", figures, event.shown);
}

// The lead camera's calibrated frames, the nearest in time first.
function leadFramesNear(moment) {
  run.leadFrames ??= [...new Set(run.events.map((event) => framesOf(event)[0]))].filter((frame) => frame?.calibration);
  return run.leadFrames.toSorted((a, b) => Math.abs(timeOf(a) - moment) - Math.abs(timeOf(b) - moment));
}

// A cut from the nearest frame in which the thing was seen.
function portrait(thing) {
  for (const frame of leadFramesNear(time)) {
    const sample = sampleAt(thing, timeOf(frame));
    const shape = sample?.state === "visible" && silhouette(frame.calibration, sample);
    if (shape) {
      const side = 1.4 * Math.max(shape.right - shape.left, shape.bottom - shape.top);
      const corner = [(shape.left + shape.right - side) / 2, (shape.top + shape.bottom - side) / 2];
      const [width, height] = frame.calibration.size;
      return svg(
        "svg",
        { class: "portrait", viewBox: `${corner.join(" ")} ${side} ${side}`, role: "img", "aria-label": thing.name },
        svg("image", { href: sourceOf(frame), width, height }),
      );
    }
  }
  return html("div", { class: "portrait" });
}
