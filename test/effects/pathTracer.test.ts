// The path tracer against formulas and Babylon's own shading.
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { SpotLight } from "@babylonjs/core/Lights/spotLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3, Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { ImageProcessingPostProcess } from "@babylonjs/core/PostProcesses/imageProcessingPostProcess.js";
import { ReflectionProbe } from "@babylonjs/core/Probes/reflectionProbe.js";
import { describe, expect, it } from "vitest";
import { PathTracer } from "../../src/pure.js";
import { pixelAt } from "../support/pictures.js";
import { renderPicture } from "../support/webgpuEngine.js";
import {
  addBox,
  addEnvironment,
  drawLinear,
  lambert,
  meanColor,
  relativeError,
  shrink,
  traceTo,
} from "./lightingRig.js";
import { addGround, addWhiteSky, metal, useStage, within } from "./lightingStage.js";
import { createAreaLight } from "./shadowMaterials.js";

const { shared, stage } = useStage();

describe("PathTracer", () => {
  it("passes the white furnace test, whatever the surface", async () => {
    const scene = stage({ fov: 0.5 });
    const material = lambert(scene, 1);
    addGround(scene, material);
    addBox(scene, material, [-0.6, 0.4, 0.3], [0.8, 0.8, 0.8]);
    Object.assign(CreateSphere("ball", { segments: 8 }, scene), { material }).position.set(0.5, 0.5, 0);
    addWhiteSky(scene);
    const tracer = new PathTracer(scene, { maxBounces: 64 });
    for (const [metallic, roughness, metallicF0Factor] of [
      [0, 1, 0],
      [0, 0.3, 1],
      [1, 0, 1],
      [1, 0.5, 1],
      [1, 1, 1],
    ]) {
      Object.assign(material, { metallic, roughness, metallicF0Factor });
      expect(meanColor(await traceTo(tracer, 256))).toEqual(within([1, 1, 1], 0.015));
    }
  });

  it("shows all bounced light at once, of a hemispheric light beside a dim sky and of a boosted one", async () => {
    const scene = stage({ fov: 0.3 });
    const material = lambert(scene, 1);
    addGround(scene, material);
    addBox(scene, material, [0, 1, 0.5], [4, 2, 0.2]);
    const environment = addEnvironment(scene, () => [1, 1, 1]);
    environment.level = 0.002;
    const sky = addWhiteSky(scene);
    const tracer = new PathTracer(scene, { denoise: false });
    for (const edit of [() => {}, () => (sky.dispose(), (material.environmentIntensity = 500))]) {
      edit();
      const raw = meanColor(await traceTo(tracer, 4));
      expect(raw[0]).toBeGreaterThan(0.8);
      expect(meanColor(await drawLinear(scene))).toEqual(within(raw, 0.01));
    }
  });

  it("lights a surface as Babylon does, for each kind of light and falloff", async () => {
    const scene = stage({ width: 48, height: 32, rightHanded: true });
    const { material } = addGround(scene, lambert(scene, [0.8, 0.5, 0.2]));
    const point = Object.assign(new PointLight("point", new Vector3(1, 2, 0), scene), { range: 5 });
    const spot = new SpotLight("spot", new Vector3(-1, 3, 0), new Vector3(0.2, -1, 0), 2.5, 4, scene);
    Object.assign(spot, { range: 6, innerAngle: 0.3, intensity: 3, diffuse: new Color3(0.2, 1, 1) });
    new DirectionalLight("sun", new Vector3(1, -1, 1), scene).intensity = 0.1;
    for (const falloff of [1, 2, 3]) {
      point.falloffType = spot.falloffType = falloff;
      material.markDirty(true);
      await scene.whenReadyAsync();
      const drawn = await drawLinear(scene);
      const tracer = new PathTracer(scene, { maxBounces: 1 });
      expect(relativeError(shrink(await traceTo(tracer, 16), 4), shrink(drawn, 4))).toBeLessThan(0.02);
      tracer.dispose();
    }
  });

  it("shades as Babylon does under an area light, with a normal map, on a mesh that a bone has turned", async () => {
    const scene = stage({ fov: 0.2 });
    const bumpTexture = RawTexture.CreateRGBATexture(Uint8Array.of(190, 90, 230, 255), 1, 1, scene);
    const ground = addGround(scene, lambert(scene, 0.5, { bumpTexture, invertNormalMapY: true }), 4);
    ground.skeleton = new Skeleton("rig", "rig", scene);
    new Bone("bone", ground.skeleton).setRotation(new Vector3(-0.4, 0.5, 0.2));
    ground.setVerticesData("matricesIndices", Array(16).fill(0));
    ground.setVerticesData("matricesWeights", Array(4).fill([1, 0, 0, 0]).flat());
    // At this slant Babylon overstates a rectangle by a share that grows with its solid angle: 3% for one of 0.5 a side.
    Object.assign(createAreaLight(scene, new Vector3(1, 2, -2)), { width: 0.1, height: 0.1, intensity: 3750 });
    await scene.whenReadyAsync();
    const drawn = meanColor(await drawLinear(scene));
    expect(drawn[0]).toBeGreaterThan(0.05);
    expect(meanColor(await traceTo(new PathTracer(scene), 4))).toEqual(within(drawn, 0.02));
  });

  it("turns a normal map with its texture unless the mesh has tangents, and reads a standard material's", async () => {
    const scene = stage({ fov: 0.1 });
    const bumpTexture = RawTexture.CreateRGBATexture(Uint8Array.of(190, 90, 230, 255), 1, 1, scene);
    // As the glTF loader sets it up.
    const ground = addGround(scene, lambert(scene, 1, { bumpTexture, invertNormalMapX: true }));
    new DirectionalLight("sun", new Vector3(1, -1, 0.3), scene);
    const standard = Object.assign(new StandardMaterial("bumpy", scene), {
      bumpTexture,
      specularColor: Color3.Black(),
    });
    const tracer = new PathTracer(scene);
    for (const edit of [
      () => Object.assign(bumpTexture, { wAng: 1, vScale: 3 }),
      () => ground.setVerticesData("tangent", Array(4).fill([1, 0, 0, 1]).flat()),
      () => (ground.removeVerticesData("tangent"), (ground.material = standard), (bumpTexture.level = 0.5)),
    ]) {
      edit();
      tracer.isEnabled = false;
      await scene.whenReadyAsync();
      const drawn = meanColor(await drawLinear(scene));
      tracer.isEnabled = true;
      expect(meanColor(await traceTo(tracer, 1)), `${edit}`).toEqual(within(drawn, 0.02));
    }
  });

  it("gives an emissive square's light by its form factor, on its front alone", async () => {
    const scene = stage({ eye: [0, 0.5, -0.5], fov: 0.02 });
    addGround(scene, lambert(scene, 0.5));
    const lamp = addGround(scene, lambert(scene, 0, { emissiveColor: new Color3(4, 2, 1) }), 2);
    lamp.position.y = 1;
    const tracer = new PathTracer(scene);
    expect(meanColor(await traceTo(tracer, 4))).toEqual([0, 0, 0]);
    lamp.scaling.y = -1;
    const formFactor = (4 / Math.PI) * Math.SQRT1_2 * Math.atan(Math.SQRT1_2);
    expect(meanColor(await traceTo(tracer, 64))).toEqual(
      within(
        [2, 1, 0.5].map((light) => light * formFactor),
        0.01,
      ),
    );
  });

  it.each([false, true])("sees the environment where a material does (right-handed: %s)", async (rightHanded) => {
    const scene = stage({ fov: 0.1, eye: [1, 1, -4], rightHanded });
    addGround(scene, metal(scene, 0));
    addEnvironment(scene, (face) => [face & 1, (face >> 1) & 1, face >> 2 ? 1 : 0.2], 16).setReflectionTextureMatrix(
      Matrix.RotationY(1.6),
    );
    await scene.whenReadyAsync();
    const drawn = meanColor(await drawLinear(scene));
    expect(meanColor(await traceTo(new PathTracer(scene), 4))).toEqual(within(drawn, 0.08));
  });

  it.each([0, 1])("takes a reflection probe for the sky (refresh rate %i)", async (refreshRate) => {
    const scene = stage({ fov: 0.1 });
    addGround(scene, metal(scene, 0));
    const probe = Object.assign(new ReflectionProbe("sky", 4, scene), { refreshRate });
    const { clearColor } = Object.assign(probe.cubeTexture, { clearColor: new Color4(1, 0, 0, 1) });
    scene.customRenderTargets.push((scene.environmentTexture = probe.cubeTexture));
    const tracer = new PathTracer(scene);
    const light = async () => (await traceTo(tracer, 2), await drawLinear(scene), meanColor(await traceTo(tracer, 2)));
    expect(await light()).toEqual(within([1, 0, 0], 0.02));
    clearColor.set(0, 1, 0, 1);
    if (refreshRate === 0) probe.cubeTexture.resetRefreshCounter();
    await drawLinear(scene);
    if (refreshRate > 0) tracer.reset();
    expect(await light()).toEqual(within([0, 1, 0], 0.02));
  });

  it("lights a mesh with no material as the default one, and keeps a standard material's own falloff", async () => {
    const scene = stage({ fov: 0.02 });
    const ground = addGround(scene, null);
    Object.assign(new PointLight("light", new Vector3(0, 3, 0), scene), { falloffType: 1 });
    const tracer = new PathTracer(scene);
    for (const [edit, expected] of [
      [() => {}, [1, 1, 1]],
      [() => scene.defaultMaterial.diffuseColor.set(1, 0, 0), [1, 0, 0]],
      [() => (ground.material = lambert(scene, 1)), Array(3).fill(1 / 9 / Math.PI)],
      [() => (ground.material.disableLighting = true), [0, 0, 0]],
    ]) {
      edit();
      expect(meanColor(await traceTo(tracer, 2)), `${edit}`).toEqual(expected.map((one) => expect.closeTo(one, 2)));
    }
  });

  it("shows the colours that Babylon draws for unlit and emissive meshes", async () => {
    const scene = stage({ fov: 0.1 });
    const tracer = new PathTracer(scene);
    const texture = (level = 1) =>
      Object.assign(RawTexture.CreateRGBATexture(Uint8Array.of(200, 120, 60, 255), 1, 1, scene), { level });
    const glowing = (values = {}) =>
      Object.assign(new StandardMaterial("glowing", scene), { emissiveColor: new Color3(0.9, 0.8, 1) }, values);
    const unlit = () => lambert(scene, 0.8, { unlit: true });
    const color = [0.5, 0.7, 0.3, 1];
    const paints = {
      none: () => {},
      vertices: (mesh) => mesh.setVerticesData("color", Array(4).fill(color).flat()),
      instance(mesh) {
        mesh.registerInstancedBuffer("color", 4);
        mesh.createInstance("copy").instancedBuffers.color = mesh.instancedBuffers.color = Color4.FromArray(color);
        mesh.position.y = -1;
      },
      async thin(mesh) {
        mesh.thinInstanceAdd(Matrix.Identity());
        mesh.thinInstanceSetBuffer("color", Float32Array.from(color), 4);
        mesh.thinInstanceCount = 0;
        await traceTo(tracer, 1);
        mesh.thinInstanceCount = 1;
        mesh.material.markDirty(true);
      },
    };
    for (const [paint, create] of [
      ["vertices", glowing],
      ["instance", glowing],
      ["thin", unlit],
      ["none", () => glowing({ diffuseTexture: texture(0.8) })],
      ["none", () => glowing({ emissiveColor: Color3.White(), emissiveTexture: texture(), diffuseTexture: texture() })],
      ["none", () => glowing({ linkEmissiveWithDiffuse: true, diffuseColor: new Color3(1, 0.5, 0.2) })],
    ]) {
      const ground = addGround(scene, create());
      await paints[paint](ground);
      const traced = meanColor(await traceTo(tracer, 1));
      tracer.isEnabled = false;
      await scene.whenReadyAsync();
      expect(traced, `${paint} ${create}`).toEqual(within(meanColor(await drawLinear(scene)), 0.02));
      tracer.isEnabled = true;
      ground.dispose();
    }
  });

  it("tones its picture as Babylon tones a material's", async () => {
    const scene = stage({ fov: 0.1 });
    scene.activeCamera.outputRenderTarget = null;
    shared.engine.setSize(8, 8);
    const { material } = addGround(scene, lambert(scene, 0, { emissiveColor: new Color3(1.5, 0.4, 0.05) }));
    const configuration = scene.imageProcessingConfiguration;
    const tracer = new PathTracer(scene, { maxSamples: 1 });
    const seen = new Set();
    for (const edit of [
      () => (configuration.applyByPostProcess = false),
      () => Object.assign(configuration, { toneMappingEnabled: true, toneMappingType: 1, exposure: 0.6 }),
      () => Object.assign(configuration, { contrast: 1.4, vignetteEnabled: true, vignetteWeight: 4 }),
      () => new ImageProcessingPostProcess("tone", 1, scene.activeCamera, undefined, undefined, false, 2),
    ]) {
      edit();
      tracer.isEnabled = false;
      material.disableColorWrite = false;
      const drawn = await renderPicture(scene);
      // What is left on the canvas can then only be the tracer's.
      tracer.isEnabled = material.disableColorWrite = true;
      const traced = await renderPicture(scene);
      expect(Math.max(...drawn.data.map((byte, i) => Math.abs(byte - traced.data[i]))), `${edit}`).toBeLessThan(3);
      seen.add(`${pixelAt(drawn, 0, 0)}`);
    }
    expect(seen.size).toBeGreaterThanOrEqual(3);
  });

  it("covers the background by a blended mesh once, and shows only the camera's layers", async () => {
    const scene = stage({ fov: 0.1 });
    scene.clearColor = new Color4(0, 0, 1, 1);
    const ground = addGround(scene, lambert(scene, [1, 0, 0], { unlit: true, alpha: 0.5 }));
    const tracer = new PathTracer(scene);
    const picture = async () => (await traceTo(tracer, 64), meanColor(await drawLinear(scene)));
    expect(await picture()).toEqual(within([0.5, 0, 0.5], 0.05));
    ground.material.alpha = 1;
    ground.layerMask = 0x10000000;
    expect(await picture()).toEqual([0, 0, 1]);
    scene.activeCamera.layerMask = 0x10000000;
    expect(await picture()).toEqual([1, 0, 0]);
  });

  it("follows a tilted projection plane", async () => {
    const scene = stage({ width: 32, height: 24 });
    addBox(scene, lambert(scene, [1, 0, 0], { unlit: true }), [0, 0, 0], [2, 1, 2]);
    Object.assign(scene.activeCamera, { projectionPlaneTilt: 0.8, minZ: 1.5 });
    await scene.whenReadyAsync();
    const drawn = await drawLinear(scene);
    const traced = await traceTo(new PathTracer(scene), 8);
    const reds = ({ data }) => [...data.filter((_, i) => i % 4 === 0)];
    const [expected, actual] = [reds(drawn), reds(traced)];
    expect(expected.filter((red) => red > 0.5).length).toBeGreaterThan(100);
    expect(actual.filter((red, i) => Math.abs(red - expected[i]) > 0.95)).toEqual([]);
  });

  it("stays on screen at rest under snapshot rendering", async ({ onTestFinished }) => {
    const scene = stage();
    addGround(scene, lambert(scene, 0, { emissiveColor: Color3.Red(), disableColorWrite: true }));
    new PathTracer(scene, { maxSamples: 3, rayBudget: 8 * 96 });
    await scene.whenReadyAsync();
    await drawLinear(scene);
    shared.engine.snapshotRendering = true;
    onTestFinished(() => void (shared.engine.snapshotRendering = false));
    expect(meanColor(await drawLinear(scene, 6))).toEqual([1, 0, 0]);
  });

  it("shows its picture, keeps to its budget, and restarts at any change", async () => {
    const scene = stage();
    const ground = addGround(scene, lambert(scene, 0.5));
    const box = addBox(scene, ground.material, [0, 0.5, 0], [1, 1, 1]);
    const sky = addWhiteSky(scene);
    const tracer = new PathTracer(scene, { rayBudget: 8 * 24, denoise: false });
    await expect(tracer.readRadianceAsync()).rejects.toThrow(/sampleCount/);
    await scene.whenReadyAsync();
    await drawLinear(scene, 9);
    expect(tracer.sampleCount).toBe(2);
    const picture = await traceTo(tracer, 3);
    expect(relativeError(await drawLinear(scene, 2), picture)).toBeLessThan(0.002);
    expect(tracer.sampleCount).toBe(3);
    const edits = [
      () => (scene.activeCamera.position.x += 0.1),
      () => (box.position.x += 0.1),
      () => (ground.material.albedoColor.g = 0.2),
      () => (sky.intensity = 2),
      () => (tracer.maxBounces = 2),
      () => box.dispose(),
      () => tracer.reset(),
    ];
    for (const edit of edits) {
      edit();
      await drawLinear(scene, 4);
      expect(tracer.sampleCount).toBe(1);
    }
  });
});
