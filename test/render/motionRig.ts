// Moving scenes, and their motion vectors beside brute force in doubles. It runs in Node and in the browser.
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { MorphTarget } from "@babylonjs/core/Morph/morphTarget.js";
import { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { Scene } from "@babylonjs/core/scene.js";
import { EnableRayTracing, RayTracedAmbientOcclusion } from "../../src/pure.js";
import { EffectList } from "../../src/render/frame/effectList.js";
import { groupsOver } from "../../src/render/gbuffer/grid.js";
import { MotionVectors } from "../../src/render/motion/motionVectors.js";
import { link } from "../../src/shader/module.js";
import readMotion from "./readMotion.wgsl";

const minus = (a, b) => a.map((x, i) => x - b[i]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const transform = (p, m) => [0, 1, 2].map((i) => p[0] * m[i] + p[1] * m[4 + i] + p[2] * m[8 + i] + m[12 + i]);

/** The world's triangles as stock Babylon deforms them, by mesh and thin instance. */
function listTriangles(scene) {
  const all = new Map();
  for (const mesh of scene.meshes.filter((one) => one.isEnabled() && one.isVisible && one.visibility > 0)) {
    const source = mesh.sourceMesh ?? mesh;
    const [positions, indices] = [source.getPositionData(true, true), source.getIndices()];
    const { m } = mesh.computeWorldMatrix(true);
    for (let thin = 0; thin < (mesh.thinInstanceCount || 1); thin++) {
      const own = mesh.thinInstanceCount ? mesh._thinInstanceDataStorage.matrixData.subarray(16 * thin) : null;
      const corners = Array.from(indices, (i) => positions.slice(3 * i, 3 * i + 3));
      const placed = corners.map((p) => transform(own ? transform(p, own) : p, m));
      all.set(`${mesh.name} ${thin}`, placed);
    }
  }
  return all;
}

function castRay(all, origin, direction) {
  let nearest = { t: Infinity };
  for (const [key, corners] of all) {
    for (let at = 0; at < corners.length; at += 3) {
      const [first, second] = [minus(corners[at + 1], corners[at]), minus(corners[at + 2], corners[at])];
      const offset = minus(origin, corners[at]);
      const [p, q] = [cross(direction, second), cross(offset, first)];
      const [u, v, t] = [dot(offset, p), dot(direction, q), dot(second, q)].map((x) => x / dot(first, p));
      if (u >= 0 && v >= 0 && u + v <= 1 && t > 0 && t < nearest.t)
        nearest = { key, at, t, weights: [1 - u - v, u, v] };
    }
  }
  return nearest;
}

/** A ground and one mesh of each kind, `scale` times their size, around `center`. */
export function createCast(engine, { backend = "cpu", scale = 1, center = [0, 0, 0], ...options } = {}) {
  const scene = new Scene(engine, options);
  EnableRayTracing(scene, { backend });
  const root = new TransformNode("root", scene);
  root.position.fromArray(center);
  root.scaling.setAll(scale);
  const camera = new FreeCamera("camera", new Vector3(0.3, 6, -4).scale(scale).add(root.position), scene);
  Object.assign(camera, { minZ: 0.1 * scale, maxZ: 100 * scale }).rotation.x = 0.98;
  new HemisphericLight("sky", Vector3.Up(), scene);
  const material = new StandardMaterial("plain", scene);
  const place = (mesh, x, z, y = 0.6) => {
    if (!mesh.isAnInstance) Object.assign(mesh, { material, receiveShadows: true });
    return Object.assign(mesh, { parent: root, position: new Vector3(x, y, z) });
  };
  const ball = (name, x, z) => place(CreateSphere(name, { segments: 2, diameter: 1.3, updatable: true }, scene), x, z);
  const addSkeleton = (mesh) => {
    const skeleton = (mesh.skeleton = new Skeleton("skeleton", "skeleton", scene));
    const weights = [...mesh.getVerticesData("position")].flatMap((y, i) => (i % 3 === 1 ? [0.5 - y / 2, 0.5 + y / 2, 0, 0] : [])); // prettier-ignore
    const joints = weights.map((_, i) => +(i % 4 === 1));
    mesh.setVerticesData("matricesWeights", weights);
    mesh.setVerticesData("matricesIndices", joints);
    return new Bone("limb", skeleton, new Bone("root", skeleton, null, Matrix.Identity()), Matrix.Identity());
  };
  const addMorphs = (mesh) => {
    mesh.morphTargetManager = new MorphTargetManager(scene);
    // No weight is ever 0: Babylon would draw the old shape while it compiled for another number of targets.
    return [0, 1].map((axis) => {
      const target = new MorphTarget("target", 0.01, scene);
      target.setPositions(mesh.getVerticesData("position").map((x, i) => (i % 3 === axis ? 1.5 * x + 0.1 : x)));
      mesh.morphTargetManager.addTarget(target);
      return target;
    });
  };

  const ground = place(CreateGround("ground", { width: 9, height: 9 }, scene), 0, 0, 0);
  const box = place(CreateBox("box", {}, scene), -1.6, 1.6, 0.5);
  const instance = place(box.createInstance("instance"), 0, 1.6);
  instance.scaling.x = -1;
  const lone = place(CreateBox("lone", {}, scene), 1.6, 1.6);
  const [skinned, morphed, edited] = ["skinned", "morphed", "edited"].map((name, i) => ball(name, 1.6 * i - 1.6, 0));
  const thin = place(CreateBox("thin", { size: 0.7 }, scene), 0, -1.5);
  const places = [-1.3, 0, 1.3].flatMap((x) => [...Matrix.Translation(x, 0, 0).m]);
  thin.thinInstanceSetBuffer("matrix", Float32Array.from(places), 16, false);
  const [limb, targets] = [addSkeleton(skinned), [...addMorphs(morphed), ...addMorphs(skinned)]];
  new RayTracedAmbientOcclusion(scene, { radius: scale });

  /** Moves everything but the ground. */
  const moveAll = (time) => {
    box.position.x = -1.6 + 0.1 * time;
    instance.rotation.set(0.1 * time, 0.2 * time, 0);
    lone.scaling.y = 1 + 0.2 * time;
    lone.rotation.y = -0.2 * time;
    skinned.rotation.y = 0.1 * time;
    limb.setRotationQuaternion(Quaternion.FromEulerAngles(0, 0.1 * time, 0.2 * time));
    targets.forEach((target, i) => (target.influence = (0.1 + 0.05 * i) * (time - 1.5 * (i % 2))));
    const positions = edited.getVerticesData("position").map((x, i, all) => x + (i % 3 ? 0 : 0.2 * all[i + 1]));
    edited.updateVerticesData("position", positions);
    thin.thinInstanceSetMatrixAt(1, Matrix.RotationY(0.3 * time).multiply(Matrix.Translation(0, 0.1 * time, 0)));
  };
  return { scene, camera, root, ground, box, instance, lone, skinned, edited, thin, limb, place, moveAll };
}

/** Returns `step`, which draws a frame and compares each camera's motion vectors with brute force. */
export async function watchMotion(scene, stride = 2) {
  await scene.whenReadyAsync();
  const engine = scene.getEngine();
  const rt = EnableRayTracing(scene);
  const { runner } = EffectList.of(rt);
  const { backend, traced } = runner;
  const motion = new MotionVectors(rt.model, traced);
  scene.onDisposeObservable.add(() => motion.dispose());
  await motion.prepareAsync();
  const reader = backend.createKernel("read motion", link(readMotion));
  const seen = new Map();

  async function compare(camera, texture, now) {
    const before = seen.get(camera) ?? now;
    seen.set(camera, now);
    if (!texture) return null;
    const texels = await texture.readPixels();
    texture.dispose();
    // Cells by mesh: those that brute force finds moving, and those whose vector is off by 0.02 pixels and 1%.
    const result = { moving: {}, wrong: {} };
    for (let at = 0; at < texels.length; at += 12) {
      const [found, point, toEye] = [0, 4, 8].map((i) => [...texels.subarray(at + i, at + i + 3)]);
      const footprint = texels[at + 7];
      if (footprint === 0) continue;
      const origin = point.map((x, i) => x + traced.anchor[i] + 2 * footprint * toEye[i]);
      const { key = "nothing", at: first, weights } = castRay(now, origin, minus([0, 0, 0], toEye));
      const pointOf = (all) => [0, 1, 2].map((i) => dot(weights, [0, 1, 2].map((k) => all.get(key)[first + k][i]))); // prettier-ignore
      const wanted = before.has(key) ? minus(pointOf(before), pointOf(now)).map((x) => x / footprint) : [0, 0, 0];
      const length = Math.hypot(...wanted);
      const isFlagRight = length === 0 ? texels[at + 3] === 0 : length < 0.02 || texels[at + 3] === 1;
      const isRight = isFlagRight && Math.hypot(...minus(found, wanted)) < 0.02 + 0.01 * length;
      if (length > 0.02) result.moving[key] = (result.moving[key] ?? 0) + 1;
      if (!isRight) result.wrong[key] = (result.wrong[key] ?? 0) + 1;
    }
    return result;
  }

  async function step() {
    const reads = [];
    const observer = scene.onAfterCameraRenderObservable.add((camera) => {
      const view = runner.views.current;
      if (!view) return void reads.push([camera, null]);
      const grid = { stride, width: Math.ceil(view.width / stride), height: Math.ceil(view.height / stride) };
      const image = motion.imageOf(view, grid);
      const size = { width: 3 * grid.width, height: grid.height };
      const texture = image && new RawTexture(null, size.width, size.height, 5, scene, false, false, 1, 1, 1);
      const output = texture && backend.imageOf(texture);
      if (image) reader.dispatch({ ...view.resources, settings: { stride }, motion: image, output }, groupsOver(size));
      reads.push([camera, texture]);
    });
    engine.beginFrame();
    scene.render();
    engine.endFrame();
    observer.remove();
    const now = listTriangles(scene);
    const results = await Promise.all(reads.map(([camera, texture]) => compare(camera, texture, now)));
    return results.length === 1 ? results[0] : results;
  }
  await step();
  return step;
}

export async function moveEverything(engine, options) {
  const { scene, moveAll } = createCast(engine, options);
  const step = await watchMotion(scene);
  const still = await step();
  const results = [];
  for (const time of [1, 2, 3]) {
    moveAll(time);
    results.push(await step());
  }
  return { still, first: results[0], later: results.slice(1), stopped: await step() };
}
