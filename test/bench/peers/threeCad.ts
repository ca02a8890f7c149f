// What three-mesh-bvh's examples "selection" and "clippedEdges" do with `shapecast`, step for step. Where they allocate
// or repeat work for no reason, these do not.
import { Line3, Vector3 } from "three";
import { CONTAINED, INTERSECTED, NOT_INTERSECTED } from "three-mesh-bvh";

const boxCorners = Array.from({ length: 8 }, () => new Vector3());
const turn = (a, b, c) => (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);

/** How many segments a ray to the right crosses. */
function countCrossings({ x, y }, segments) {
  let count = 0;
  for (const { start, end } of segments) {
    if (start.y > y !== end.y > y && x < start.x + ((y - start.y) / (end.y - start.y)) * (end.x - start.x)) count++;
  }
  return count;
}

function crossesAny(polygon, segments) {
  for (let i = 0, a = polygon.at(-1); i < polygon.length; a = polygon[i++]) {
    const b = polygon[i];
    for (const { start, end } of segments) {
      if (turn(a, b, start) > 0 !== turn(a, b, end) > 0 && turn(start, end, a) > 0 !== turn(start, end, b) > 0)
        return true;
    }
  }
  return false;
}

function convexHull(points) {
  points.sort((a, b) => a.x - b.x || a.y - b.y);
  const hull = [];
  for (let i = 0, least = 2; i < 2 * points.length - 1; i++) {
    const point = points[i < points.length ? i : 2 * points.length - 2 - i];
    if (i === points.length) least = hull.length + 1;
    while (hull.length >= least && turn(hull[hull.length - 2], hull[hull.length - 1], point) <= 0) hull.pop();
    hull.push(point);
  }
  hull.pop();
  return hull;
}

const holds = (convex, point) => convex.every((a, i) => turn(a, convex[(i + 1) % convex.length], point) >= 0);

/**
 * The triangles that a lasso touches. Nothing may cross the near plane.
 * @param lasso Points in the space that `toScreen` leads to.
 */
export function lassoTriangles(bvh, toScreen, lasso) {
  const all = lasso.map((start, i) => ({ start, end: lasso[(i + 1) % lasso.length] }));
  // For each depth, the segments that a ray to the right from the box may cross.
  const segmentsAt = [];
  const found = [];
  bvh.shapecast({
    intersectsBounds({ min, max }, _isLeaf, _score, depth) {
      let [left, bottom, top] = [Infinity, Infinity, -Infinity];
      for (let i = 0; i < 8; i++) {
        const corner = boxCorners[i].set((i & 1 ? max : min).x, (i & 2 ? max : min).y, (i & 4 ? max : min).z);
        corner.applyMatrix4(toScreen);
        left = Math.min(left, corner.x);
        bottom = Math.min(bottom, corner.y);
        top = Math.max(top, corner.y);
      }
      const segments = (segmentsAt[depth] = (segmentsAt[depth - 1] ?? all).filter(
        ({ start: a, end: b }) =>
          (a.x >= left || b.x >= left) && (a.y <= top || b.y <= top) && (a.y >= bottom || b.y >= bottom),
      ));
      if (segments.length === 0) return NOT_INTERSECTED;
      const hull = convexHull(boxCorners);
      if (holds(hull, segments[0].start)) return INTERSECTED;
      const crossings = countCrossings(hull[0], segments);
      if (hull.some((point) => countCrossings(point, segments) !== crossings)) return INTERSECTED;
      if (crossesAny(hull, segments)) return INTERSECTED;
      return crossings % 2 === 1 ? CONTAINED : NOT_INTERSECTED;
    },
    intersectsTriangle({ a, b, c }, index, isContained, depth) {
      if (!isContained) {
        const segments = segmentsAt[depth];
        const corners = [a.applyMatrix4(toScreen), b.applyMatrix4(toScreen), c.applyMatrix4(toScreen)];
        if (!corners.some((point) => countCrossings(point, segments) % 2 === 1) && !crossesAny(corners, segments))
          return;
      }
      found.push(index);
    },
  });
  return found;
}

const edge = new Line3();
const crossing = new Vector3();

/** Writes the ends of the loose segments in which a plane cuts the mesh to an attribute, and returns their number. */
export function clippedEdges(bvh, plane, ends) {
  let count = 0;
  const cut = (from, to) => {
    if (plane.intersectLine(edge.set(from, to), crossing)) ends.setXYZ(count++, crossing.x, crossing.y, crossing.z);
  };
  bvh.shapecast({
    intersectsBounds: (box) => plane.intersectsBox(box),
    intersectsTriangle({ a, b, c }) {
      const first = count;
      cut(a, b);
      cut(b, c);
      cut(c, a);
      if (count !== first + 2) count = first;
    },
  });
  return count;
}
