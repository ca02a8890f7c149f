// Rays see what is drawn.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { Material } from "@babylonjs/core/Materials/material.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { expect, it } from "vitest";
import { PathTracer, RayTracedAmbientOcclusion, RayTracedShadowGenerator } from "../../src/pure.js";
import { renderPicture } from "../support/webgpuEngine.js";
import { addBox, drawLinear, lambert, meanColor, relativeError, traceTo } from "./lightingRig.js";
import { addGround, addWhiteSky, useStage, within } from "./lightingStage.js";
import { brightnessAt, createStage, LIT, matte, SHADOWED } from "./shadowRig.js";
import { addPlugin } from "./testPlugin.js";

const { shared, stage } = useStage();
const glowing = (scene, color) => lambert(scene, 0, { emissiveColor: Color3.FromArray(color) });

function flatten(mesh) {
  const parent = new TransformNode("press", mesh.getScene());
  parent.position.copyFrom(mesh.position);
  parent.scaling.y = 0;
  Object.assign(mesh, { parent, position: Vector3.Zero() });
}

it("casts no shadow from a wireframe or from points, and a whole one from a flattened mesh", async () => {
  const { scene, camera, sun, box } = createStage(shared.engine);
  const material = (box.material = matte(scene));
  new RayTracedShadowGenerator(sun);
  for (const [edit, casts] of [
    [() => (material.wireframe = true), false],
    [() => (material.wireframe = false), true],
    [() => (material.pointsCloud = true), false],
    [() => (box.overrideRenderingFillMode = Material.TriangleFillMode), true],
    [() => ((material.pointsCloud = false), (box.overrideRenderingFillMode = Material.WireFrameFillMode)), false],
    [() => ((box.overrideRenderingFillMode = null), box.scaling.set(1, 0, 1)), true],
    [() => (box.scaling.setAll(1), flatten(box)), true],
  ]) {
    edit();
    const picture = await renderPicture(scene);
    expect(brightnessAt(picture, camera, SHADOWED), `${edit}`).toBe(casts ? 0 : brightnessAt(picture, camera, LIT));
  }
});

it("lights a flattened receiver as Babylon does", async () => {
  const scene = stage({ fov: 0.2 });
  flatten(addBox(scene, lambert(scene, 0.5), [0, 0, 0], [4, 1, 4]));
  const sun = new DirectionalLight("sun", new Vector3(1, -1, 0), scene);
  addWhiteSky(scene);
  await scene.whenReadyAsync();
  const stock = await drawLinear(scene);
  new RayTracedShadowGenerator(sun);
  new RayTracedAmbientOcclusion(scene);
  await scene.whenReadyAsync();
  expect(relativeError(await drawLinear(scene, 2), stock)).toBeLessThan(0.02);
});

it.each([
  ["its own scale", (lamp) => (lamp.scaling.y = 0)],
  ["its parent", flatten],
])("gives all the light of an emitter that is flattened by %s", async (_, press) => {
  const scene = stage({ eye: [0, 0.5, -0.01], fov: 0.2 });
  addGround(scene, lambert(scene, 0.5));
  const lamp = addBox(scene, glowing(scene, [2, 2, 2]), [0, 1, 0], [2, 1, 2]);
  press(lamp);
  // The form factor of a square that is twice as wide as it is high.
  const share = ((4 / Math.PI) * Math.atan(Math.SQRT1_2)) / Math.SQRT2;
  const light = meanColor(await traceTo(new PathTracer(scene, { maxBounces: 1 }), 64));
  expect(light).toEqual(within([share, share, share], 0.04));
});

it("culls the side that the material culls", async () => {
  const scene = stage({ fov: 0.05 });
  const shell = addBox(scene, glowing(scene, [1, 0, 0]), [0, 0, 0], [2, 2, 2]);
  const core = addBox(scene, glowing(scene, [0, 1, 0]), [0, 0, 0], [1, 1, 1]);
  shell.material.cullBackFaces = false;
  const tracer = new PathTracer(scene);
  expect(meanColor(await traceTo(tracer, 1))).toEqual(within([0, 1, 0], 0.01));
  core.dispose();
  expect(meanColor(await traceTo(tracer, 1))).toEqual(within([1, 0, 0], 0.01));
});

it.each([
  ["position", { CUSTOM_VERTEX_UPDATE_POSITION: "positionUpdated.x += 0.03;" }, 1],
  ["world position", { CUSTOM_VERTEX_UPDATE_WORLDPOS: "worldPos.x += 0.03;" }, 1],
  ["position, when blended", { CUSTOM_VERTEX_UPDATE_POSITION: "positionUpdated.x += 0.03;" }, 0.99],
])("has a ball shadow others but not itself if a plugin moves its %s", async (_, vertex, alpha) => {
  const scene = stage({ width: 32, height: 32, eye: [-2, 0.5, -2] });
  const ball = CreateSphere("ball", { diameter: 1.6, segments: 16 }, scene);
  Object.assign(ball, { material: lambert(scene, 0.8, { alpha }), receiveShadows: true });
  addPlugin(ball.material, { vertex });
  const sun = new DirectionalLight("sun", new Vector3(1, -0.3, 0.3), scene);
  addWhiteSky(scene).intensity = 0.1;
  await scene.whenReadyAsync();
  const stock = await drawLinear(scene);
  new RayTracedShadowGenerator(sun);
  new RayTracedAmbientOcclusion(scene, { radius: 1 });
  await scene.whenReadyAsync();
  expect(relativeError(await drawLinear(scene, 2), stock)).toBeLessThan(0.02);
  const other = Object.assign(ball.clone("other"), { position: sun.direction.scale(-8) });
  other.scaling.setAll(2);
  await scene.whenReadyAsync();
  expect(meanColor(await drawLinear(scene, 2))[0]).toBeLessThan(0.5 * meanColor(stock)[0]);
});

it("draws no displaced mesh beside its traced picture", async () => {
  const scene = stage({ width: 16, height: 16, eye: [0, 0, -4] });
  const box = addBox(scene, glowing(scene, [1, 1, 1]), [0, 0, 0], [1, 1, 1]);
  addPlugin(box.material, { vertex: { CUSTOM_VERTEX_UPDATE_POSITION: "positionUpdated.x += 1.0;" } });
  const traced = await traceTo(new PathTracer(scene, { denoise: false }), 4);
  expect(meanColor(await drawLinear(scene))).toEqual(within(meanColor(traced), 0.02));
});
