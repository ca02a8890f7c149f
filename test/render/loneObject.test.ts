// Nothing can shade or light a lone convex object, so every real-time effect must leave Babylon's picture of it.
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { expect, it } from "vitest";
import {
  RayTracedAmbientOcclusion,
  RayTracedEnvironmentShadows,
  RayTracedGlobalIllumination,
  RayTracedReflections,
  RayTracedShadowGenerator,
} from "../../src/pure.js";
import { seededRandom } from "../support/random.js";
import { drawLinear, meanColor, relativeError } from "../effects/lightingRig.js";
import { useStage } from "../effects/lightingStage.js";
import { dressRandomly, KINDS } from "./randomLook.js";

const { stage } = useStage();
const seeds = Array.from({ length: Number(process.env.RAYTRACING_RANDOM_LOOKS ?? 6) }, (_, i) => i + 1);

it.each(seeds)("leaves a lone object as Babylon draws it: seed %i", async (seed) => {
  const random = seededRandom(7919 * seed);
  const size = [1, 0.07, 100, 3][Math.floor(4 * random())];
  const eye = [1, 0.8, -1.6].map((x) => x * size);
  const scene = stage({ width: 16, height: 16, eye, fov: 0.7, rightHanded: random() < 0.5 });
  const mesh =
    random() < 0.5 ? CreateBox("box", { size }, scene) : CreateSphere("ball", { diameter: size, segments: 12 }, scene);
  mesh.rotation.set(random(), random(), random());
  mesh.receiveShadows = true;
  const kind = KINDS[seed % KINDS.length];
  const { lights, chosen } = dressRandomly(mesh, kind, size, random);
  await scene.whenReadyAsync();
  const stock = await drawLinear(scene);
  expect(Math.max(...meanColor(stock))).toBeGreaterThan(0);

  const probes = { probeSpacing: size / 2.5, rayBudget: 30_000 };
  const effects = {
    shadows: () => lights.map((light) => new RayTracedShadowGenerator(light)),
    occlusion: () => [new RayTracedAmbientOcclusion(scene, { radius: size })],
    environment: () => [new RayTracedEnvironmentShadows(scene)],
    probes: () => [new RayTracedGlobalIllumination(scene, process.env.RAYTRACING_RANDOM_LOOKS ? {} : probes)],
    perPixel: () => [new RayTracedGlobalIllumination(scene, { ...probes, quality: "perPixel" })],
    reflections: () => [new RayTracedReflections(scene)],
  };
  for (const [name, create] of Object.entries(effects)) {
    const made = create();
    await scene.whenReadyAsync();
    const error = relativeError(await drawLinear(scene, 3), stock);
    if (process.env.RAYTRACING_RANDOM_LOOKS) console.log(`lone ${seed} ${kind} ${name} ${error.toFixed(4)}`);
    expect.soft(error, `${name} on ${kind}: ${mesh.name} ${size}, ${chosen}`).toBeLessThan(0.05);
    for (const effect of made) effect.dispose();
  }
});
