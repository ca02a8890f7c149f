// The real-time effects against the path tracer.
import { FrameGraph } from "@babylonjs/core/FrameGraph/frameGraph.js";
import {
  backbufferColorTextureHandle,
  backbufferDepthStencilTextureHandle,
} from "@babylonjs/core/FrameGraph/frameGraphTypes.js";
import { FrameGraphObjectRendererTask } from "@babylonjs/core/FrameGraph/Tasks/Rendering/objectRendererTask.js";
import { FrameGraphClearTextureTask } from "@babylonjs/core/FrameGraph/Tasks/Texture/clearTextureTask.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { describe, expect, it } from "vitest";
import {
  FrameGraphRayTracingTask,
  PathTracer,
  RayTracedGlobalIllumination,
  RayTracedReflections,
} from "../../src/pure.js";
import { pixelAt } from "../support/pictures.js";
import { renderPicture } from "../support/webgpuEngine.js";
import {
  addBox,
  addEnvironment,
  addRoom,
  drawLinear,
  lambert,
  meanColor,
  relativeError,
  shrink,
  traceTo,
} from "./lightingRig.js";
import { addGround, addWhiteSky, metal, useStage, within } from "./lightingStage.js";
import { MATERIALS } from "./shadowMaterials.js";

const { shared, stage } = useStage();

describe("RayTracedGlobalIllumination", () => {
  const probes = { probeSpacing: 1.1, rayBudget: 60_000 };

  function roomScene(side = 16) {
    const scene = stage({ width: side, height: side, eye: [0, 1.2, -1.3], target: [0, 1, 1], fov: 1.2 });
    const walls = addRoom(scene, lambert(scene, 0.6), 3, 0.1);
    walls[0].material = lambert(scene, [0.6, 0.1, 0.1]);
    return { scene, walls };
  }

  it("keeps the sky out of a sealed room, lets it in at an opening, and leaves no trace", async () => {
    const { scene, walls } = roomScene();
    addWhiteSky(scene);
    addEnvironment(scene, () => [1, 1, 1]);
    walls[1].material = Object.assign(new PBRMaterial("glossy", scene), { metallic: 0.5, roughness: 0.3 });
    walls[2].material = new StandardMaterial("standard", scene);
    await scene.whenReadyAsync();
    const plain = await drawLinear(scene);
    const illumination = new RayTracedGlobalIllumination(scene, probes);
    await scene.whenReadyAsync();
    expect(Math.max(...meanColor(await drawLinear(scene, 6)))).toBeLessThan(0.01 * meanColor(plain)[0]);
    walls[3].setEnabled(false);
    expect(meanColor(await drawLinear(scene, 8), [0.3, 0.3, 0.7, 0.6])[1]).toBeGreaterThan(0.15);
    walls[3].setEnabled(true);
    illumination.dispose();
    await scene.whenReadyAsync();
    expect(relativeError(await drawLinear(scene), plain)).toBe(0);
  });

  it("replaces the sky's light and adds none under an open sky, in each material, far from the origin", async () => {
    const scene = stage({ eye: [5000, 3, -0.01], target: [5000, 0, 0], fov: 0.2 });
    const glass = lambert(scene, 0.5, { alpha: 0.5 });
    const materials = [MATERIALS.standard(scene), lambert(scene, 0.5), glass, MATERIALS.openPbr(scene)];
    materials[3].specularWeight = 0;
    const ground = addGround(scene, null, 2);
    ground.position.x = 5000;
    addEnvironment(scene, () => [0.4, 0.2, 0.6]);
    const illumination = new RayTracedGlobalIllumination(scene, probes);
    for (ground.material of materials) {
      illumination.intensity = 1;
      await scene.whenReadyAsync();
      const light = meanColor(await drawLinear(scene, 3));
      // Babylon gives a StandardMaterial no light from the environment.
      const albedo = [0, 0.5, 0.25, materials[3].baseColor.r][materials.indexOf(ground.material)];
      if (albedo === 0) expect(Math.max(...light)).toBeLessThan(0.005);
      else expect(light).toEqual(within([0.4 * albedo, 0.2 * albedo, 0.6 * albedo], 0.04));
      illumination.intensity = 0;
      expect(meanColor(await drawLinear(scene))[2]).toBeLessThan(0.01);
    }
  });

  it("keeps no trace of an overflow in its probes", async () => {
    const scene = stage();
    addBox(scene, lambert(scene, 0.8), [0, 0, 0], [2, 0.1, 2]);
    const sun = Object.assign(new DirectionalLight("sun", Vector3.Down(), scene), { intensity: Infinity });
    const illumination = new RayTracedGlobalIllumination(scene, { probeSpacing: 2, rayBudget: 4000 });
    await scene.whenReadyAsync();
    await drawLinear(scene, 3, (frame) => frame > 0 && (sun.intensity = 1));
    const states = illumination.list.runner.active[0].probes.updater.buffers.get("probes").pages[0];
    const floats = new Float32Array(
      (await shared.engine.readFromStorageBuffer({ underlyingResource: states }, 0, states.size, undefined, true))
        .buffer,
    );
    expect(floats.filter((value) => !Number.isFinite(value))).toHaveLength(0);
  });

  it("lights a frame graph's picture, with a floating origin", async () => {
    const scene = stage({ eye: [5000, 3, -0.01], target: [5000, 0, 0], fov: 0.2, useFloatingOrigin: true });
    const camera = Object.assign(scene.activeCamera, { outputRenderTarget: null });
    scene.imageProcessingConfiguration.applyByPostProcess = false;
    const material = lambert(scene, 0.5);
    addGround(scene, material, 4).position.x = 5000;
    const roof = addBox(scene, material, [5000, 3.5, 0], [20, 0.1, 20]);
    new HemisphericLight("sky", Vector3.Up(), scene);
    const graph = new FrameGraph(scene);
    const clear = Object.assign(new FrameGraphClearTextureTask("clear", graph), {
      targetTexture: backbufferColorTextureHandle,
      depthTexture: backbufferDepthStencilTextureHandle,
      clearDepth: true,
    });
    const draw = Object.assign(new FrameGraphObjectRendererTask("draw", graph, scene), {
      targetTexture: clear.outputTexture,
      depthTexture: clear.outputDepthTexture,
      objectList: { meshes: scene.meshes, particleSystems: [] },
      camera,
    });
    for (const task of [clear, new FrameGraphRayTracingTask("rays", graph, draw), draw]) graph.addTask(task);
    scene.frameGraph = graph;
    await graph.buildAsync();
    const brightness = async () => (pixelAt(await renderPicture(scene, { frames: 4 }), 4, 4)[0] / 255) ** 2.2;
    expect(await brightness()).toBeCloseTo(0.5, 1);
    const illumination = new RayTracedGlobalIllumination(scene, { probeSpacing: 3, rayBudget: 60_000 });
    expect(await brightness()).toBeLessThan(0.1);
    illumination.quality = "perPixel";
    expect(await brightness()).toBeLessThan(0.1);
    roof.dispose();
    await brightness();
    expect(await brightness()).toBeCloseTo(0.5, 1);
  });

  it("adds up the bounces in a room of glowing walls to their geometric series", async () => {
    const { scene, walls } = roomScene();
    const albedo = [0.1, 0.2, 0.3];
    const material = lambert(scene, albedo, { emissiveColor: Color3.White() });
    for (const wall of walls) wall.material = material;
    new RayTracedGlobalIllumination(scene, { probeSpacing: 1.1, rayBudget: 20_000 });
    await scene.whenReadyAsync();
    const radiance = meanColor(await drawLinear(scene, 10));
    // A wall's radiance is 1 / (1 - albedo), of which 1 is its own.
    const shares = radiance.map((value, k) => (value - 1) / (1 / (1 - albedo[k]) - 1));
    expect(shares).toEqual(within([1, 1, 1], 0.04));
  });

  it("agrees with the path tracer at both qualities, and follows a light", { timeout: 300_000 }, async () => {
    const { scene } = roomScene(32);
    const light = new PointLight("light", new Vector3(0.5, 2, -0.5), scene);
    const lamp = addBox(scene, lambert(scene, 0, { emissiveColor: new Color3(0, 1, 4) }), [0, 2.8, -0.5], [1, 0.1, 1]);
    const tracer = new PathTracer(scene);
    const truth = shrink(await traceTo(tracer, 32), 4);
    tracer.dispose();
    const illumination = new RayTracedGlobalIllumination(scene, probes);
    for (const [quality, frames] of [
      ["probes", 10],
      ["perPixel", 8],
    ]) {
      illumination.quality = quality;
      await scene.whenReadyAsync();
      const picture = shrink(await drawLinear(scene, frames), 4);
      // The noise of the reference alone is about 0.04.
      expect(relativeError(picture, truth), quality).toBeLessThan(0.11);
      const shares = meanColor(picture).map((value, k) => value / meanColor(truth)[k]);
      expect(shares, quality).toEqual(within([1, 1, 1], 0.06));
    }
    light.intensity = lamp.material.emissiveIntensity = 0;
    expect(meanColor(await drawLinear(scene, 14))[2]).toBeLessThan(0.1 * meanColor(truth)[2]);
  });
});

describe("RayTracedReflections", () => {
  it("shows what is off screen, the environment where a ray escapes, and blurs with roughness", async () => {
    const scene = stage({ width: 32, height: 16, fov: 0.3 });
    const { material } = addGround(scene, metal(scene, 0));
    addBox(scene, lambert(scene, 0, { emissiveColor: new Color3(2, 0, 0) }), [-50, 3, 0], [100, 0.1, 100]).position.z =
      50.5;
    addEnvironment(scene, () => [0, 0, 1]);
    const reflections = new RayTracedReflections(scene);
    await scene.whenReadyAsync();
    const mirror = await drawLinear(scene, 2);
    expect(meanColor(mirror, [0, 0, 0.5, 1])).toEqual(within([2, 0, 0], 0.03));
    expect(meanColor(mirror, [0.5, 0, 1, 1])).toEqual(within([0, 0, 1], 0.03));
    material.roughness = 0.5;
    const rough = shrink(await drawLinear(scene, 16), 8);
    reflections.dispose();
    expect(relativeError(rough, shrink(await traceTo(new PathTracer(scene), 16), 8))).toBeLessThan(0.15);
  });
});

it("shows a new intensity, and the loss of the probes, at once however long the history", async () => {
  const scene = stage({ fov: 0.3 });
  const ground = addGround(scene, lambert(scene, 1), 6);
  addEnvironment(scene, () => [1, 1, 1]);
  const illumination = new RayTracedGlobalIllumination(scene, { quality: "perPixel", probeSpacing: 4 });
  const brightness = async (frames) => (await scene.whenReadyAsync(), meanColor(await drawLinear(scene, frames))[0]);
  expect(await brightness(10)).toBeCloseTo(1, 1);
  illumination.intensity = 0.25;
  expect(await brightness(1)).toBeCloseTo(0.25, 1);

  Object.assign(illumination, { quality: "probes", intensity: 1 });
  ground.material = metal(scene, 0.3);
  const reflections = new RayTracedReflections(scene);
  const full = await brightness(10);
  reflections.intensity = 0.25;
  expect(await brightness(1)).toBeCloseTo(0.25 * full, 1);

  reflections.dispose();
  await scene.whenReadyAsync();
  addRoom(scene, lambert(scene, 0.8), 8, 0.1)[2].position.y -= 0.5;
  illumination.probeSpacing = 5;
  new RayTracedReflections(scene);
  expect(await brightness(10)).toBeLessThan(0.3);
  illumination.dispose();
  expect(await brightness(1)).toBeGreaterThan(0.6);
});

it("refuses bad options by name, and a second effect of a kind", () => {
  const scene = stage();
  const cases = [
    [RayTracedGlobalIllumination, { quality: "best" }],
    [RayTracedGlobalIllumination, { probeSpacing: 0 }],
    [RayTracedGlobalIllumination, { bounds: { min: Vector3.One(), max: Vector3.Zero() } }],
    [RayTracedReflections, { intensity: NaN }],
    [PathTracer, { maxBounces: -1 }],
    [PathTracer, { rayBudget: 0 }],
  ];
  for (const [Effect, options] of cases) expect(() => new Effect(scene, options)).toThrow(Object.keys(options)[0]);
  for (const Effect of [RayTracedGlobalIllumination, RayTracedReflections, PathTracer]) {
    const first = new Effect(scene);
    expect(() => new Effect(scene)).toThrow(/already has/);
    first.dispose();
  }
});
