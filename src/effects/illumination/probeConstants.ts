import { declareConstants } from "../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import { DRIFT_RANGE, MAX_RAYS, RAY_GROUP } from "./probeSchedule.js";
import * as volume from "./probeVolume.js";

export const probeConstants: ShaderModule = wgsl(
  declareConstants("RT_PROBE_", { ...volume, DRIFT_RANGE, RAY_GROUP, MAX_RAYS }),
);
