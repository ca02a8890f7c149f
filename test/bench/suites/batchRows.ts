// The rows of the Float32Array interfaces, which are the same on both back ends.
import { compareAnswers, distances } from "../harness/answers.js";
import { format } from "../harness/report.js";
import { bestOf, elapsed } from "../harness/timing.js";
import { sample } from "../models/rays.js";

/** Batches of 1 ray, 1,000 rays and all of a workload, each with the `rounds` that its size deserves. */
export function batchesOf(workload, { rounds }) {
  return [1, 1000, workload.count].map((count) => ({
    ...sample(workload, count),
    name: `${count.toLocaleString("en-US")} in a Float32Array`,
    rounds: count <= 1000 ? 5 * rounds : 2 * rounds,
  }));
}

/** Times `trace(rays, options)`, which gives `Hits`. `reference` is `{ ms?, distances }`, if there is one. */
export async function arrayRow(trace, model, { rays, flags, anyHit }, reference, rounds) {
  let hits;
  const run = () => elapsed(async () => (hits = await trace(rays, { flags })));
  const first = await run();
  const [value = first] = await bestOf(rounds, run);
  const answers = reference && compareAnswers(model, distances(hits), reference.distances, anyHit);
  return { value, peer: reference?.ms, unit: "ms", answers, note: `the first call took ${format(first)} ms` };
}
