// Finds the room around a point with about 200 rays. A grid over the whole scene can be too coarse to have a probe in
// it, and a probe's distances cannot tell the two sides of a wall apart where it meets the floor.
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";

export interface RoomHit {
  point: Vector3;
  /** On either side. */
  normal: Vector3;
}

/** The nearest surface along a unit direction, whichever way it faces. */
export type RoomCast = (origin: Vector3, direction: Vector3) => RoomHit | null;

/** A box, turned as the walls are, around all that is indoors and in sight. */
export interface Room {
  center: Vector3;
  /** From the room's axes to the world's. */
  rotation: Quaternion;
  sides: number[];
  /** For each axis, whether a flat wall lies in the box's low face, and in its high face. */
  hasWall: [boolean, boolean][];
  /** The points that it was fitted to. */
  points: Vector3[];
}

const RAYS = 48;
/** A point is indoors if this share of its rays hit something. */
const MIN_ENCLOSURE = 0.8;
/** In a room with openings, what is this many times farther than most hits is taken to be outside. */
const MAX_REACH = 4;
const PARALLEL = 0.9999;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
export const SPHERE = Array.from({ length: RAYS }, (_, i) => {
  const y = 1 - (2 * i + 1) / RAYS;
  const radius = Math.sqrt(1 - y * y);
  return new Vector3(radius * Math.cos(i * GOLDEN_ANGLE), y, radius * Math.sin(i * GOLDEN_ANGLE));
});

const bothWays = (axes: Vector3[]): Vector3[] => axes.flatMap((axis) => [axis, axis.negate()]);
const isParallel = (a: Vector3, b: Vector3): boolean => Math.abs(a.dot(b)) > PARALLEL;

function commonestNormal(hits: RoomHit[]): Vector3 | undefined {
  const counts = hits.map((a) => hits.filter((b) => isParallel(a.normal, b.normal)).length);
  return hits[counts.indexOf(Math.max(...counts))]?.normal;
}

/** The commonest normal, and the commonest across it. */
function findAxes(cast: RoomCast, start: Vector3, hits: RoomHit[]): Vector3[] {
  const first = commonestNormal(hits)!;
  const across = first.cross(Math.abs(first.x) < 0.6 ? Vector3.RightReadOnly : Vector3.UpReadOnly).normalize();
  // In a low hall no other ray may reach a wall.
  const level = bothWays([across, first.cross(across)]).flatMap((direction) => cast(start, direction) ?? []);
  const wall = commonestNormal([...hits, ...level].filter(({ normal }) => Math.abs(normal.dot(first)) < 0.7));
  const third = first.cross(wall ?? across).normalize();
  return [first, third.cross(first), third];
}

/** The indoor surfaces that can be seen from the start, from the room's middle and from its ends. */
function explore(cast: RoomCast, start: Vector3, axes: Vector3[]): RoomHit[] {
  const hits: RoomHit[] = [];
  let isOpen = false;
  const look = (origin: Vector3, direction: Vector3): RoomHit | null => {
    const hit = cast(origin, direction);
    const isIndoors = hit && cast(Vector3.Lerp(origin, hit.point, 0.98), Vector3.UpReadOnly);
    if (isIndoors) hits.push(hit);
    else isOpen = true;
    return isIndoors && hit;
  };
  let middle = start;
  for (const axis of axes) {
    const [a, b] = bothWays([axis]).map((direction) => look(middle, direction));
    if (a && b) middle = Vector3.Center(a.point, b.point);
  }
  const ends = bothWays(axes).flatMap((direction) => look(middle, direction) ?? []);
  for (const direction of SPHERE) look(middle, direction);
  const distances = hits.map(({ point }) => Vector3.Distance(point, middle)).sort((a, b) => a - b);
  const reach = MAX_REACH * distances[Math.floor(0.9 * distances.length)];
  // These see around corners.
  for (const origin of [start, ...ends.map(({ point }) => Vector3.Lerp(middle, point, 0.95))]) {
    for (const direction of bothWays(axes)) look(origin, direction);
  }
  return isOpen ? hits.filter((hit) => ends.includes(hit) || Vector3.Distance(hit.point, middle) < reach) : hits;
}

/** Null outdoors. */
export function findRoom(cast: RoomCast, start: Vector3): Room | null {
  const around: RoomHit[] = [];
  for (const [index, direction] of SPHERE.entries()) {
    const hit = cast(start, direction);
    if (hit) around.push(hit);
    else if (index + 1 - around.length > (1 - MIN_ENCLOSURE) * RAYS) return null;
  }
  const axes = findAxes(cast, start, around);
  const hits = explore(cast, start, axes);
  const center = start.clone();
  const hasWall: Room["hasWall"] = [];
  const sides = axes.map((axis) => {
    const offsets = hits.map(({ point }) => point.subtract(start).dot(axis));
    const [low, high] = [Math.min(...offsets), Math.max(...offsets)];
    // Several hits in one plane, since one facet of a curved wall may face this way too.
    const isWall = (end: number): boolean =>
      hits.filter(({ normal }, i) => isParallel(normal, axis) && Math.abs(offsets[i] - end) < 1e-4 * (high - low))
        .length > 1;
    hasWall.push([isWall(low), isWall(high)]);
    axis.scaleAndAddToRef((low + high) / 2, center);
    return high - low;
  });
  if (!(Math.min(...sides) > 1e-4 * Math.max(...sides))) return null;
  const rotation = Quaternion.RotationQuaternionFromAxis(axes[0], axes[1], axes[2]);
  return { center, rotation, sides, hasWall, points: hits.map(({ point }) => point) };
}
