import "../../src/index.ts";

globalThis.scene.enableRayTracing();
