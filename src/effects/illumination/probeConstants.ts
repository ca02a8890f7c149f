import { declareConstants } from "../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import { DRIFT_RANGE, MAX_RAYS, RAY_GROUP } from "./probeSchedule.js";
import {
  CASCADE_QUADS,
  DEPTH_SIDE,
  HEADER_QUADS,
  LAPS,
  LIGHT_SIDE,
  PROBES_PER_ROW,
  VOLUME_QUADS,
} from "./probeVolume.js";

const layout = { CASCADE_QUADS, DEPTH_SIDE, HEADER_QUADS, LAPS, LIGHT_SIDE, PROBES_PER_ROW, VOLUME_QUADS };

export const probeConstants: ShaderModule = wgsl(
  declareConstants("RT_PROBE_", { ...layout, DRIFT_RANGE, RAY_GROUP, MAX_RAYS }),
);
