// A demo makes its own engine and enables ray tracing itself, so the gallery steers both from outside.
import type { Demo } from "../demos.js";
import { choiceParameter, parameters } from "./page.js";

export const engineNames = ["WebGPU", "WebGL2"] as const;

export interface Engines {
  hasWebGpu: boolean;
  chosen: (typeof engineNames)[number];
}

/** Follows `?engine=` where the browser and the demo can. For WebGL2, the demo sees a browser with no WebGPU. */
export async function chooseEngineAsync(demo: Demo): Promise<Engines> {
  const hasWebGpu = Boolean(await navigator.gpu?.requestAdapter().catch(() => null));
  const wantsWebGpu = demo.needsWebGpu || choiceParameter("engine", engineNames) !== "WebGL2";
  if (hasWebGpu && wantsWebGpu) return { hasWebGpu, chosen: "WebGPU" };
  Object.defineProperty(navigator, "gpu", { value: undefined });
  return { hasWebGpu, chosen: "WebGL2" };
}

/** Follows `?backend=cpu` and `?fps=`. The default back end is the GPU wherever there is one, so "gpu" needs nothing. */
export async function chooseOptionsAsync(): Promise<void> {
  const backend = choiceParameter("backend", ["cpu"]);
  const fps = parseInt(parameters.get("fps") ?? "");
  if (!backend && !(fps >= 0)) return;
  const [{ Scene }, { EnableRayTracing }] = await Promise.all([
    import("@babylonjs/core/scene.js"),
    import("babylon-raytracing"),
  ]);
  Scene.prototype.enableRayTracing = function (options) {
    return EnableRayTracing(this, { backend, targetFrameRate: fps >= 0 ? fps : undefined, ...options });
  };
}
