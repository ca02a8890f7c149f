// The rows of single queries on the CPU, beside a `MeshBVH`.
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import * as three from "three";
import { compareAnswers } from "../harness/answers.js";
import { format } from "../harness/report.js";
import { bestOf } from "../harness/timing.js";

/** Too many for the processor to learn their branches by heart. */
const QUERIES = 4096;
/** Each side asks for this long in each round, or once through. */
const ROUND_MS = 200;
const MICROSECONDS_PER_MS = 1000;

/** Gives the µs of one query in the best pass, and the answers: a distance or a count, and -1 for nothing. */
function askRepeatedly(count, ask, clock) {
  const answers = new Float32Array(count);
  let best = Infinity;
  for (const end = clock() + ROUND_MS; clock() < end;) {
    const start = clock();
    for (let i = 0; i < count; i++) answers[i] = ask(i);
    best = Math.min(best, clock() - start);
  }
  return { time: (best / count) * MICROSECONDS_PER_MS, answers };
}

/** `askOurs` and `askPeer` each answer the i-th of `count` queries. `around` wraps our side's rounds. */
export async function compareQueries(model, count, { rounds, clock }, askOurs, askPeer, around = (work) => work()) {
  let ours, theirs;
  const [value, peer] = await bestOf(
    rounds,
    () => (ours = around(() => askRepeatedly(count, askOurs, clock))).time,
    () => (theirs = askRepeatedly(count, askPeer, clock)).time,
  );
  const note = `${format((100 * ours.answers.filter((answer) => answer >= 0).length) / count)}% find something`;
  return { value, peer, unit: "µs", minRatio: 2, answers: compareAnswers(model, ours.answers, theirs.answers), note };
}

export const queryCount = ({ small }) => (small ? 64 : QUERIES);

/** Gives `[ours, theirs]`: the same points as Babylon's and as three.js's vectors. */
export function makePoints(length, point) {
  const points = Array.from({ length }, point);
  return [points.map((p) => new Vector3(...p)), points.map((p) => new three.Vector3(...p))];
}

export function pointsInBounds({ bounds: { centre, size } }, count, random) {
  return makePoints(count, () => centre.map((middle, axis) => middle + (random() - 0.5) * size[axis]));
}

export function closestPointRow(rt, model, bvh, [ours, theirs], maxDistance, options) {
  const target = {};
  const askOurs = (i) => {
    const { hit, distance } = rt.closestPoint(ours[i], { maxDistance });
    return hit ? distance : -1;
  };
  const askPeer = (i) => {
    // Its limit only prunes boxes.
    const found = bvh.closestPointToPoint(theirs[i], target, 0, maxDistance);
    return found && found.distance <= maxDistance ? found.distance : -1;
  };
  return compareQueries(model, ours.length, options, askOurs, askPeer);
}
