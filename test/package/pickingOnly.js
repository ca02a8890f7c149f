import { EnableRayTracedPicking } from "../../src/pure.ts";

EnableRayTracedPicking(globalThis.scene);
