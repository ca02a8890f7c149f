// Frames that are drawn on demand, beside those of a loop with adapting off. The clock is simulated.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { expect, it, onTestFinished } from "vitest";
import { EnableRayTracing, RayTracedGlobalIllumination, RayTracedShadowGenerator } from "../../src/pure.js";
import { addBox, drawFrame, drawLinear, lambert, relativeError } from "../effects/lightingRig.js";
import { useStage } from "../effects/lightingStage.js";
import { simulateClock } from "./simulatedClock.js";

const { shared, stage } = useStage();

/** `read` gives the last frame's picture. */
function createYard(side, radius) {
  const scene = stage({ width: side, height: side });
  addBox(scene, lambert(scene, 0.8), [0, -0.1, 0], [6, 0.2, 6]);
  const box = addBox(scene, scene.meshes[0].material, [0, 0.5, 0], [1, 1, 1]);
  const sun = new DirectionalLight("sun", new Vector3(1, -1, -0.6), scene);
  new RayTracedShadowGenerator(sun, { radius });
  const rt = EnableRayTracing(scene);
  return { scene, rt, box, sun, read: () => drawLinear(scene, 0) };
}

async function startAdapting({ scene, rt }) {
  await scene.whenReadyAsync();
  rt.targetFrameRate = 60;
  const frame = simulateClock(shared.engine);
  return {
    frame,
    draw: (milliseconds = () => 1) => frame(() => drawFrame(scene), milliseconds),
    pause: () => frame(Function.prototype, () => 500),
  };
}

it("draws a whole picture after a pause and keeps it, but not within a drag or a render loop", async () => {
  const yard = createYard(96, 0);
  const { scene, box, read } = yard;
  const { engine } = shared;
  const exact = [];
  await scene.whenReadyAsync();
  for (box.position.x of [0, 1]) exact.push(await drawLinear(scene));
  const { frame, draw, pause } = await startAdapting(yard);
  const isWhole = async (x, step) => {
    box.position.x = x;
    await step();
    return relativeError(await read(), exact[x]) < 0.002;
  };
  expect(await isWhole(0, draw), "the first frame").toBe(true);
  expect([await draw(), await draw()], "threads of the frames after it").toEqual([0, 0]);
  expect(await isWhole(0, draw), "after those").toBe(true);
  expect(await isWhole(1, draw), "in a drag").toBe(false);
  await pause();
  expect(await isWhole(1, draw), "after the drag").toBe(true);

  let [next, isDirty] = [null, true];
  engine.customAnimationFrameRequester = {
    requestAnimationFrame: (callback) => ((next = callback), 1),
    cancelAnimationFrame() {},
  };
  onTestFinished(() => (engine.stopRenderLoop(), (engine.customAnimationFrameRequester = null)));
  engine.runRenderLoop(() => isDirty && scene.render());
  const tick = () => frame(next, () => 1);
  await pause();
  expect(await isWhole(0, tick), "in a loop that was held up").toBe(false);
  isDirty = false;
  await frame(next, () => 500);
  isDirty = true;
  expect(await isWhole(1, tick), "in a loop that skips frames").toBe(true);
});

it("has soft shadows and bounced light in one frame, and traces less on a slow GPU", async () => {
  const yard = createYard(48, 0.2);
  const { scene, box, sun, read } = yard;
  const illumination = new RayTracedGlobalIllumination(scene, { probeSpacing: 1.5, rayBudget: 8000 });
  await scene.whenReadyAsync();
  const exact = await drawLinear(scene, 64);
  const { draw, pause } = await startAdapting(yard);
  for (sun.direction.x of [-1, -0.5, 1]) await pause().then(() => draw());
  expect(relativeError(await read(), exact)).toBeLessThan(0.03);

  illumination.dispose();
  await scene.whenReadyAsync();
  const times = [];
  for (let i = 0; i < 4; i++) {
    box.position.x += 0.1;
    await pause();
    await draw((threads) => (times[i] = 10 + threads / 300));
  }
  expect(times[0]).toBeGreaterThan(600);
  expect(times[3]).toSatisfy((time) => time > 100 && time <= 200);
});
