import "../../dist/index.js";

globalThis.scene.enableRayTracing();
