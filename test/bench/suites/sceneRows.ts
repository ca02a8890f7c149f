// The rows of the scene API that are the same on both back ends.
import { compareAnswers, distances } from "../harness/answers.js";
import { format } from "../harness/report.js";
import { finish } from "../harness/resident.js";
import { bestOf, elapsed } from "../harness/timing.js";
import { poseSkeletons } from "../models/babylonScene.js";
import { crowd } from "../models/crowd.js";
import { sample } from "../models/rays.js";
import { createScan } from "../peers/scan.js";

export const ADDED_SCENES = ["saw", "hotel", "foliage", "forest", "small-meshes", "crowd", "1m", "5m", "10m"];

/** The ms from `enableRayTracing` until batches can be traced. Leaves ray tracing enabled, afresh. */
export function timeEnabling(scene, backend) {
  scene.enableRayTracing({ backend }).dispose();
  return elapsed(async () => {
    const rt = scene.enableRayTracing({ backend });
    await rt.whenReadyAsync({ batches: true, picking: false });
    await finish(rt.device);
  });
}

/** Times a batch on skinned characters that have moved since the last one. */
export async function posedBatchRow(scene, model, workload, { repeats }) {
  const rt = scene.enableRayTracing();
  const batch = sample(workload, 1000);
  let [time, hits] = [0, null];
  const [value] = await bestOf(repeats + 1, () => {
    poseSkeletons(scene, (time += 0.05));
    scene.incrementRenderId();
    return elapsed(async () => (hits = await rt.traceRaysAsync(batch.rays)));
  });
  const answers = compareAnswers(model, distances(hits), createScan(crowd(scene.skeletons.length, time))(batch));
  return { value, unit: "ms", answers, note: `skinning, refit and ${format(batch.count)} rays` };
}
