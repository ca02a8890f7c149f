import type { Scene } from "@babylonjs/core/scene.js";
import { showFigure } from "./page.js";

const INTERVAL_MS = 500;

/** Renders the scene from now on, and keeps the panel's timings current. */
export function renderWithTimings(scene: Scene): void {
  let [since, frames, busy] = [performance.now(), 0, 0];
  scene.getEngine().runRenderLoop(() => {
    const start = performance.now();
    scene.render();
    const end = performance.now();
    frames++;
    busy += end - start;
    if (end - since < INTERVAL_MS) return;
    showFigure("Frame rate", `${Number(((1000 * frames) / (end - since)).toPrecision(2))} fps`);
    showFigure("CPU per frame", `${(busy / frames).toFixed(1)} ms`);
    [since, frames, busy] = [end, 0, 0];
  });
}
