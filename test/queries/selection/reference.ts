// Selection by brute force: each face is cut down in the camera's space, projected from the camera's settings, and
// tested against each edge of the lasso.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { add, dot, sub } from "../reference.js";

/** What is left of a polygon where `height` is zero or more. */
export function cut(polygon, height) {
  return polygon.flatMap((p, i) => {
    const q = polygon[(i + 1) % polygon.length];
    const [from, to] = [height(p), height(q)];
    return [...(from < 0 ? [] : [p]), ...(from < 0 !== to < 0 ? [add(p, sub(q, p), from / (from - to))] : [])];
  });
}

const turn = (a, b, c) => Math.sign((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x));
const edgesOf = (polygon) => polygon.map((p, i) => [p, polygon[(i + 1) % polygon.length]]);

export function isInPolygon(polygon, { x, y }) {
  const crosses = ([a, b]) => a.y > y !== b.y > y && x < a.x + ((y - a.y) / (b.y - a.y)) * (b.x - a.x);
  return edgesOf(polygon).filter(crosses).length % 2 === 1;
}

/** "in", "across" or "out". */
function placeInPolygon(outline, shape) {
  const sides = edgesOf(shape);
  const meets = ([a, b]) => sides.some(([c, d]) => turn(a, b, c) !== turn(a, b, d) && turn(c, d, a) !== turn(c, d, b));
  if (edgesOf(outline).some(meets) || isInPolygon(shape, outline[0])) return "across";
  return isInPolygon(outline, shape[0]) ? "in" : "out";
}

/** Places a polygon among half-spaces, and then has `rest` place what is left of it. */
function placeInHalfSpaces(heights, polygon, rest) {
  const left = heights.reduce(cut, polygon);
  const place = left.length === 0 ? "out" : rest(left);
  return place === "in" && polygon.some((p) => heights.some((height) => height(p) < 0)) ? "across" : place;
}

const heightOver = (plane) => (p) => dot(plane.normal.asArray(), p) + plane.d;

export const amongPlanes = (planes) => (polygon) => placeInHalfSpaces(planes.map(heightOver), polygon, () => "in");

/** @param outline Null for the whole viewport. */
export function onScreen(camera, outline) {
  const engine = camera.getEngine();
  const { m } = camera.getViewMatrix();
  const forward = camera.getScene().useRightHandedSystem ? -1 : 1;
  const toView = (p) => [0, 1, 2].map((i) => (dot(p, [m[i], m[4 + i], m[8 + i]]) + m[12 + i]) * (i < 2 ? 1 : forward));
  const [width, height] = [engine.getRenderWidth(), engine.getRenderHeight()].map(
    (size) => size * engine.getHardwareScalingLevel(),
  );
  const { viewport, minZ, maxZ } = camera;
  const slope = Math.tan(camera.fov / 2);
  const aspect = (width * viewport.width) / (height * viewport.height);
  const [left, right, bottom, top] = camera.mode
    ? ["Left", "Right", "Bottom", "Top"].map((side) => () => camera[`ortho${side}`])
    : [-aspect, aspect, -1, 1].map((factor) => (z) => factor * slope * z);
  const heights = [
    ([, , z]) => z - minZ,
    ([, , z]) => (maxZ ? maxZ - z : 1),
    ([x, , z]) => x - left(z),
    ([x, , z]) => right(z) - x,
    ([, y, z]) => y - bottom(z),
    ([, y, z]) => top(z) - y,
  ];
  const project = ([x, y, z]) => ({
    x: width * (viewport.x + (viewport.width * (x - left(z))) / (right(z) - left(z))),
    y: height * (1 - viewport.y - (viewport.height * (y - bottom(z))) / (top(z) - bottom(z))),
  });
  const rest = (left) => (outline ? placeInPolygon(outline, left.map(project)) : "in");
  return (polygon) => placeInHalfSpaces(heights, polygon.map(toView), rest);
}

function clipByPlanes(mesh, subMeshId, corners) {
  const material = (mesh.sourceMesh ?? mesh).subMeshes[subMeshId].getMaterial();
  const planes = ["clipPlane", "clipPlane2", "clipPlane3"].flatMap(
    (name) => material?.[name] ?? mesh.getScene()[name] ?? [],
  );
  return planes.reduce((polygon, plane) => cut(polygon, (p) => -plane.dotCoordinate(Vector3.FromArray(p))), corners);
}

/** Gives the sorted keys that a selection should have, for any level and either mode. */
export function bruteForce(faces, placeOf, { clipPlanes, predicate } = {}) {
  const placed = faces
    .filter(({ mesh, thinIndex }) => !predicate || (predicate(mesh, -1) && predicate(mesh, thinIndex)))
    .map(({ mesh, key, corners }) => [
      key.split("/"),
      clipPlanes ? clipByPlanes(mesh, key.split("/")[2], corners) : corners,
    ])
    .filter(([, corners]) => corners.length > 0)
    .map(([ids, corners]) => [ids, placeOf(corners)]);
  return (level, whollyInside) => {
    const [taken, refused] = [new Set(), new Set()];
    for (const [ids, place] of placed) {
      const key = level === "meshes" ? `${ids[0]}/-1` : ids.slice(0, level === "faces" ? 4 : 2).join("/");
      if (place !== "out") taken.add(key);
      if (whollyInside && place !== "in") refused.add(key);
    }
    return [...taken].filter((key) => !refused.has(key)).sort();
  };
}

export function keysOf(selection) {
  return selection
    .flatMap(({ mesh, thinInstanceIndex, faceIds, subMeshIds }) => {
      const key = `${mesh.uniqueId}/${thinInstanceIndex}`;
      return faceIds ? Array.from(faceIds, (faceId, i) => `${key}/${subMeshIds[i]}/${faceId}`) : key;
    })
    .sort();
}
