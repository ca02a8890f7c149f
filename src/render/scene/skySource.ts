import { declareConstants } from "../../shader/declarations.js";
import equalArea from "./equalArea.wgsl";
import skyIrradiance from "./skyIrradiance.wgsl";
import skyMap from "./skyMap.wgsl";

export const IRRADIANCE_SIDE = 32;

/** The fragment shaders that draw the sky's two maps. */
export const radianceSource: string = equalArea + skyMap;
export const irradianceSource: string = declareConstants("", { IRRADIANCE_SIDE }) + equalArea + skyIrradiance;
