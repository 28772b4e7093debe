// Draws things, their names and their tracks over what a calibrated camera saw.

const TRAIL_S = 4; // of each track, but all of the chosen thing's
const ROUND = Array.from({ length: 16 }, (_, n) => [Math.cos((n * Math.PI) / 8), Math.sin((n * Math.PI) / 8)]);
const SQUARE = [[-1, -1], [1, -1], [1, 1], [-1, 1]];

const sampleAt = (thing, moment) => thing.track.findLast((sample) => sample.time <= moment + 0.002);

// The pixel of a point in the robot's base frame, or null if it is behind the camera.
function project({ intrinsics: [fx, fy, cx, cy], camera_to_base: pose }, point) {
  const [x, y, z] = [0, 1, 2].map((axis) =>
    point.reduce((sum, value, row) => sum + pose[row * 4 + axis] * (value - pose[row * 4 + 3]), 0),
  );
  return z > 0.01 ? [(fx * x) / z + cx + 0.5, (fy * y) / z + cy + 0.5] : null;
}

function convexHull(pixels) {
  const turnsLeft = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
  const half = (sorted) => {
    const chain = [];
    for (const pixel of sorted) {
      while (chain.length > 1 && !turnsLeft(chain.at(-2), chain.at(-1), pixel)) chain.pop();
      chain.push(pixel);
    }
    return chain.slice(0, -1);
  };
  const sorted = pixels.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...half(sorted), ...half(sorted.toReversed())];
}

// The outline of a thing's box or cylinder with its bounds, or null if the camera does not see it.
function silhouette(calibration, { position: [x, y, z], size: [length, width, height], yaw, round }) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  const pixels = (round ? ROUND : SQUARE).flatMap(([a, b]) => {
    const [along, across] = [(a * length) / 2, (b * width) / 2];
    const [px, py] = [x + along * cos - across * sin, y + along * sin + across * cos];
    return [z, z + height].map((pz) => project(calibration, [px, py, pz]));
  });
  if (pixels.includes(null)) return null;
  const [xs, ys] = [0, 1].map((axis) => pixels.map((pixel) => pixel[axis]));
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const isInView = right > 0 && bottom > 0 && left < calibration.size[0] && top < calibration.size[1];
  return isInView ? { hull: convexHull(pixels), left, right, top, bottom } : null;
}

function trailOf(thing, calibration, moment) {
  const since = thing === chosen?.thing ? -Infinity : moment - TRAIL_S;
  return thing.track
    .filter((sample) => sample.state === "visible" && since < sample.time && sample.time <= moment + 0.002)
    .map(({ position: [x, y, z], size }) => project(calibration, [x, y, z + size[2] / 2]))
    .filter(Boolean);
}

// Moves a label up until it is clear of those that are placed already.
function placeLabel(placed, text, x, y, size, width) {
  const half = text.length * size * 0.28;
  const label = { x: Math.min(Math.max(x, half), width - half), y: Math.max(y, size), half };
  const overlaps = (other) => Math.abs(other.x - label.x) < other.half + half && Math.abs(other.y - label.y) < size;
  while (placed.some(overlaps)) label.y -= size / 2;
  placed.push(label);
  return svg("text", { x: label.x, y: label.y }, text);
}

// A covered thing is not drawn where it was last seen: its cover is marked instead.
function marks(calibration, moment, at, { letters = 28 } = {}) {
  const [width, height] = calibration.size;
  const covered = placesAt(at).filter((fact) => fact.predicate === "covered_by" && fact.value === "true");
  const size = width / letters;
  const placed = [];
  const drawn = [...things.values()].map((thing) => {
    const sample = sampleAt(thing, moment);
    const isCovered = covered.some((fact) => fact.arguments[0] === thing.id) && sample?.state !== "visible";
    const shape = sample && sample.state !== "gone" && !isCovered && silhouette(calibration, sample);
    if (!shape) return null;
    const under = covered.filter((fact) => fact.arguments[1] === thing.id).map((fact) => nameOf(fact.arguments[0]));
    const name = `${thing.name}${sample.state === "unresolved" ? "?" : ""}`;
    const middle = (shape.left + shape.right) / 2;
    return svg(
      "g",
      { class: `${sample.state}${thing === chosen?.thing ? " chosen" : ""}`, style: `--ink: ${thing.colour}` },
      svg("polyline", { points: trailOf(thing, calibration, moment).join(" ") }),
      svg("polygon", { points: shape.hull.join(" ") }),
      placeLabel(placed, name, middle, shape.top - size / 4, size, width),
      under.length > 0 && svg("text", { x: middle, y: shape.bottom + size }, `over ${under.join(", ")}`),
    );
  });
  const viewBox = `0 0 ${width} ${height}`;
  return svg("svg", { class: "marks", viewBox, preserveAspectRatio: "none", "font-size": size }, drawn);
}
