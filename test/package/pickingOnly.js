import { EnableRayTracedPicking } from "../../dist/pure.js";

EnableRayTracedPicking(globalThis.scene);
