import type { Scene } from "@babylonjs/core/scene.js";
import { element } from "./page.js";

const INTERVAL_MS = 500;

/** Keeps the frame rate, and the JavaScript's time in each frame, current in the panel. */
export function showTimings(scene: Scene): void {
  const engine = scene.getEngine();
  let [since, start, frames, busy] = [performance.now(), 0, 0, 0];
  engine.onBeginFrameObservable.add(() => (start = performance.now()));
  engine.onEndFrameObservable.add(() => {
    const end = performance.now();
    frames++;
    busy += end - start;
    if (end - since < INTERVAL_MS) return;
    const rate = Number(((1000 * frames) / (end - since)).toPrecision(2));
    element("timings").textContent = `${rate} fps, ${(busy / frames).toFixed(1)} ms CPU`;
    [since, frames, busy] = [end, 0, 0];
  });
}
