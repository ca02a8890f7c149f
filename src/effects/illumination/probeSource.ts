import { declareConstants } from "../../shader/declarations.js";
import probeBinding from "./probeBinding.wgsl";
import probeLookup from "./probeLookup.wgsl";
import probeMaterial from "./probeMaterial.wgsl";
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
const lookup = declareConstants("RT_PROBE_", { ...layout, DRIFT_RANGE, RAY_GROUP, MAX_RAYS }) + probeLookup;

/** For compute passes: `rtAmbient`, with bindings 2 to 4. */
export const probesInCompute: string = lookup + probeBinding;

/** For materials: `rtReadProbes`. Babylon's preprocessor would split a comment at a semicolon. */
export const probesInMaterial: string = (probeMaterial.replace("VOLUME_QUADS", `${VOLUME_QUADS}`) + lookup).replace(
  /\/\/.*/g,
  "",
);
