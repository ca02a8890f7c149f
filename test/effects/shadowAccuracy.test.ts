import { Camera } from "@babylonjs/core/Cameras/camera.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { describe, expect, it } from "vitest";
import { RayTracedAmbientOcclusion, RayTracedShadowGenerator } from "../../src/pure.js";
import { hasModel, loadModel } from "../support/models.js";
import { pixelAt } from "../support/pictures.js";
import { renderPicture } from "../support/webgpuEngine.js";
import {
  compareWithCpu,
  createStage,
  drawNow,
  emptyStage,
  keep,
  matte,
  pixelRay,
  SIZE,
  useEngine,
} from "./shadowRig.js";

const shared = useEngine();

function makeAllMatte(scene) {
  const material = matte(scene);
  material.backFaceCulling = false;
  material.twoSidedLighting = true;
  for (const mesh of scene.meshes) Object.assign(mesh, { material, receiveShadows: true, useVertexColors: false });
}

async function expectToMatchCpu(light, name) {
  // Where a rasteriser and a ray disagree about an edge, a whole column of pixels goes with it.
  shared.engine.setSize(2 * SIZE, 2 * SIZE);
  makeAllMatte(light.getScene());
  const { agreement, litAgreement, shadowed } = await compareWithCpu(new RayTracedShadowGenerator(light), name);
  expect(shadowed).toBeGreaterThan(0.02);
  expect(agreement).toBeGreaterThanOrEqual(0.995);
  expect(litAgreement).toBeGreaterThan(0.98);
}

describe("hard shadows match the CPU's rays", () => {
  it.each([
    ["at the origin", 0, {}],
    ["10 km away", 10_000, {}],
    ["10 km away with a floating origin", 10_000, { useFloatingOrigin: true }],
  ])("%s", async (name, far, options) => {
    const stage = createStage(shared.engine, { eye: [far + 1, 4, far - 5], target: [far, 0, far], ...options });
    stage.box.position.y = 0.5;
    stage.box.rotation.y = 0.4;
    stage.box.clone("tilted").rotation.set(0.3, 0.2, 0.5);
    stage.scene.getMeshByName("tilted").position.set(0.5, 1.3, 1);
    for (const mesh of stage.scene.meshes) mesh.position.addInPlaceFromFloats(far, 0, far);
    await expectToMatchCpu(stage.sun, name);
  });

  it.skipIf(!hasModel("bunny.glb"))("on the bunny (needs RAYTRACING_MODELS)", async () => {
    const { scene, sun, camera } = emptyStage(shared.engine, { eye: [0.05, 0.25, 0.25], target: [0, 0.08, 0] });
    const { meshes } = await loadModel(scene, "bunny.glb", { skipMaterials: true });
    CreateGround("ground", { width: 1, height: 1 }, scene).position.y = meshes[0].getHierarchyBoundingVectors().min.y;
    camera.minZ = 0.01;
    sun.direction.set(0.7, -1, -0.3).normalize();
    await expectToMatchCpu(sun, "bunny");
  });

  it.skipIf(!hasModel("cornell-box.glb"))("in the Cornell box (needs RAYTRACING_MODELS)", async () => {
    const { scene, sun } = emptyStage(shared.engine, {
      eye: [278, 273, -800],
      target: [278, 273, 0],
      rightHanded: true,
    });
    sun.dispose();
    await loadModel(scene, "cornell-box.glb", { skipMaterials: true });
    await expectToMatchCpu(new PointLight("lamp", new Vector3(278, 500, 200), scene), "cornell");
  });

  it.skipIf(!hasModel("sponza.glb"))("in Sponza (needs RAYTRACING_MODELS)", async () => {
    const { scene, sun } = emptyStage(shared.engine, {
      eye: [-9, 1.7, -0.3],
      target: [0, 1.7, -0.3],
      rightHanded: true,
    });
    await loadModel(scene, "sponza.glb", { skipMaterials: true });
    sun.direction.set(-0.25, -1, -0.15).normalize();
    await expectToMatchCpu(sun, "sponza");
  });
});

it("leaves no facets at a coarse sphere's terminator", async () => {
  const { scene, sun } = emptyStage(shared.engine, { eye: [0, 0, -3] });
  CreateSphere("ball", { segments: 3, diameter: 2 }, scene);
  sun.direction.set(1, -0.45, 0.3).normalize();
  makeAllMatte(scene);
  const plain = await renderPicture(scene);
  new RayTracedShadowGenerator(sun);
  const picture = keep("terminator", await renderPicture(scene));
  // It is convex, so it should look as it does with no shadows.
  expect(plain.data.filter((value, i) => value - picture.data[i] > 4)).toHaveLength(0);
});

/** Looks straight down on a ground, from under whatever is 3 or more above it. */
function topView() {
  const stage = createStage(shared.engine, { eye: [0, 2.5, 0], target: [0, 0, 1e-4] });
  stage.sun.direction.set(0, -1, 0);
  stage.camera.fovMode = Camera.FOVMODE_HORIZONTAL_FIXED;
  shared.engine.setSize(SIZE, SIZE / 4);
  return stage;
}

/** The error at each pixel, given the value that the ground should have at each x. */
function errorsOnGround(picture, camera, expected) {
  return Array.from({ length: picture.width * picture.height }, (_, i) => {
    const [x, y] = [i % picture.width, Math.floor(i / picture.width)];
    const { origin, direction } = pixelRay(camera, x, y, picture);
    return pixelAt(picture, x, y)[0] / 255 - expected(origin.x - (origin.y / direction.y) * direction.x);
  });
}

const largest = (errors) => errors.reduce((most, error) => Math.max(most, Math.abs(error)), 0);
const rms = (errors) => Math.sqrt(errors.reduce((sum, error) => sum + error * error, 0) / errors.length);

/** The share of a disc that an edge leaves open, `offset` radii from its centre. */
function openShare(offset) {
  const d = Math.min(1, Math.max(-1, offset));
  return 1 - (Math.acos(d) - d * Math.sqrt(1 - d * d)) / Math.PI;
}

function halfPlaneStage(radius) {
  const stage = topView();
  stage.box.scaling.set(40, 1e-3, 40);
  stage.box.position.set(-20, 5, 0);
  stage.sun.radius = Math.atan(radius / 5);
  new RayTracedShadowGenerator(stage.sun);
  return stage;
}

describe("soft shadows", () => {
  it.each([0.8, 0.15])("match a disc light's penumbra of half width %s", async (radius) => {
    const { scene, camera } = halfPlaneStage(radius);
    const picture = keep(`penumbra ${radius}`, await renderPicture(scene, { frames: 120 }));
    const errors = errorsOnGround(picture, camera, (x) => openShare(x / radius));
    if (process.env.RAYTRACING_PICTURES) console.log("penumbra", radius, largest(errors), rms(errors));
    expect(largest(errors)).toBeLessThan(0.03);
  });

  /** The stage, and its picture as the caster's edge slides up to x = 0. */
  async function slideIn(radius) {
    const stage = halfPlaneStage(radius);
    await stage.scene.whenReadyAsync();
    let picture;
    for (let left = 11; left >= 0; left--) {
      stage.box.position.x = 0.02 * left - 20;
      picture = await drawNow(stage.scene);
    }
    return { ...stage, picture };
  }

  it("keep a narrow penumbra sharp as its caster moves", async () => {
    const { picture, camera } = await slideIn(0.01);
    const errors = errorsOnGround(picture, camera, (x) => (Math.abs(x) > 2.5 / SIZE ? +(x > 0) : NaN));
    expect(largest(errors.filter(Number.isFinite))).toBeLessThan(0.05);
  });

  it("do not mottle a wide penumbra as its caster moves", async () => {
    const { picture, camera } = await slideIn(0.8);
    const errors = errorsOnGround(picture, camera, (x) => openShare(x / 0.8));
    // Along the edge, only noise differs.
    const steps = errors.slice(SIZE).map((error, i) => error - errors[i]);
    expect(rms(steps)).toBeLessThan(0.004);
  });

  it("leave no trail behind a moving caster", async () => {
    const { scene, camera, box } = halfPlaneStage(0.15);
    await renderPicture(scene, { frames: 24 });
    let edge = 0;
    for (const step of [0.6, -0.1, -0.1, -0.1, -0.1, -0.03, -0.03, -0.03]) {
      box.position.x = (edge += step) - 20;
      const picture = await drawNow(scene);
      const errors = errorsOnGround(picture, camera, (x) => openShare((x - edge) / 0.15));
      const margin = 0.15 + 12 / SIZE;
      const outside = errorsOnGround(picture, camera, (x) => (Math.abs(x - edge) > margin ? +(x > edge) : NaN));
      if (process.env.RAYTRACING_PICTURES) console.log("trail", step, largest(errors), rms(errors));
      expect(largest(outside.filter(Number.isFinite))).toBeLessThan(0.01);
      // Inside the penumbra, no more than a lag of two pixels would give.
      expect(rms(errors)).toBeLessThan(0.05);
    }
  });
});

describe("ambient occlusion", () => {
  it.each([
    ["every pixel", Infinity],
    ["one pixel in four", (SIZE * SIZE) / 16],
  ])("matches the form factor of a wall, tracing %s", async (name, rayBudget) => {
    const { scene, camera, sun } = topView();
    sun.dispose();
    new HemisphericLight("sky", Vector3.Up(), scene);
    CreateBox("wall", { width: 2, height: 20, depth: 20 }, scene).position.x = -2.1;
    scene.getMeshByName("box").dispose();
    new RayTracedAmbientOcclusion(scene, { radius: 1.5, rayBudget });
    const picture = keep(`occlusion ${name}`, await renderPicture(scene, { frames: 120 }));
    // Seen from above, the directions that reach the wall in time are a segment of the unit disc.
    const errors = errorsOnGround(picture, camera, (x) => openShare((x + 1.1) / 1.5));
    if (process.env.RAYTRACING_PICTURES) console.log("occlusion", name, largest(errors), rms(errors));
    expect(largest(errors)).toBeLessThan(0.05);
    expect(rms(errors)).toBeLessThan(0.01);
  });
});
