import { sampledIndex } from "../models/rays.js";

/** The peers' triangle tests are not watertight, so a few rays that graze an edge may differ. */
const GRAZING_SHARE = 5e-4;
const RELATIVE_TOLERANCE = 1e-4;
const TOLERANCE_OF_DIAGONAL = 1e-5;

/** The distance of each hit, and -1 for each miss. */
export function distances(hits) {
  const result = new Float32Array(hits.count);
  for (let ray = 0; ray < hits.count; ray++) result[ray] = hits.t(ray);
  return result;
}

/**
 * Compares two lists of distances; `theirs` may be for a `sample` of the rays. Any-hit rays need only agree on whether
 * they hit.
 */
export function compareAnswers(model, ours, theirs, anyHit = false) {
  const total = theirs.length;
  const slack = TOLERANCE_OF_DIAGONAL * model.bounds.diagonal;
  let differing = 0;
  for (let ray = 0; ray < total; ray++) {
    const t = ours[sampledIndex(ray, total, ours.length)];
    const near = anyHit || Math.abs(t - theirs[ray]) <= slack + RELATIVE_TOLERANCE * Math.abs(theirs[ray]);
    if (!near || t < 0 !== theirs[ray] < 0) differing++;
  }
  return { differing, total, agree: differing <= Math.round(GRAZING_SHARE * total) };
}
