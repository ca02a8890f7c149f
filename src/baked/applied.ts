import type { Scene } from "@babylonjs/core/scene.pure.js";

/** Each scene's bake. */
export const applied = /* @__PURE__ */ new WeakMap<Scene, { isEnabled: boolean; dispose(): void }>();
