import { ApplyBakedLightingAsync } from "../../dist/baked/index.js";

ApplyBakedLightingAsync(globalThis.scene, globalThis.bytes);
