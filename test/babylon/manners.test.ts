import { Buffer } from "@babylonjs/core/Buffers/buffer.js";
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { Scene } from "@babylonjs/core/scene.js";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { Patches } from "../../src/babylon/patches.js";
import { REQUIRED } from "../../src/babylon/requirements.js";
import { EnableRayTracing } from "../../src/pure.js";
import { addMorph, addSkeleton, createScene, packRays, rayAt, translations } from "../support/scenes.js";

let scene, undos;
beforeEach(() => ([scene, undos] = [createScene(), []]));
afterEach(() => {
  scene.getEngine().dispose();
  for (const undo of undos.reverse()) undo();
  vi.restoreAllMocks();
});

const boxAt = (x, z = 0, to = scene) => Object.assign(CreateBox("box", {}, to), { position: new Vector3(x, 0, z) });
const prototypes = () =>
  [Scene, Ray, TransformNode, AbstractMesh, Mesh, Buffer].map(({ prototype }) =>
    Object.getOwnPropertyDescriptors(prototype),
  );

/** Another copy of the package, on the same Babylon, that has hooked nothing yet. */
async function loadCopy() {
  vi.resetModules();
  return (await import("../../src/runtime/rayTracing.js")).EnableRayTracing;
}

function keep(object, name) {
  const property = Object.getOwnPropertyDescriptor(object, name);
  undos.push(() => Object.defineProperty(object, name, property));
}

/** Wraps a method as an app would. Gives the arguments of each call. */
function wrap(object, name, call = (original, args) => original(...args)) {
  const [original, calls] = [object[name], []];
  keep(object, name);
  object[name] = function (...args) {
    calls.push(args);
    return call(original.bind(this), args, this);
  };
  return calls;
}

describe("two copies of the package", () => {
  it.each([0, 1])("follow a scene each, and leave nothing behind when copy %i goes first", async (first) => {
    const enablers = [await loadCopy(), await loadCopy()];
    const before = prototypes();
    const scenes = [scene, createScene(scene.getEngine())];
    const boxes = scenes.map((one) => boxAt(0, 0, one));
    const rts = scenes.map((one, i) => enablers[i](one));
    const stockTests = vi.spyOn(Ray.prototype, "intersectsTriangle");
    const moveAndPick = (i, x) => {
      boxes[i].position.x = x;
      scenes[i].render();
      boxes[i].position = new Vector3(x, 3, 0);
      expect(scenes[i].pickWithRay(rayAt(x, 3)).pickedMesh).toBe(boxes[i]);
      expect(rts[i].getStatistics().unsupported).toEqual([]);
    };
    for (const x of [2, 4]) for (const i of [0, 1]) moveAndPick(i, x);
    rts[first].dispose();
    moveAndPick(1 - first, 6);
    expect(stockTests.mock.calls.length).toBe(0);
    stockTests.mockRestore();
    rts[1 - first].dispose();
    expect(prototypes()).toEqual(before);
  });

  it("share one scene", async () => {
    const rt = scene.enableRayTracing();
    expect((await loadCopy())(scene)).toBe(rt);
  });
});

describe.each(["after enabling", "before enabling", "before loading"])("a wrapper from %s", (when) => {
  async function enableAround(addWrapper) {
    const enable = when === "before loading" ? await loadCopy() : EnableRayTracing;
    if (when === "after enabling") enable(scene);
    const calls = addWrapper();
    return [enable(scene), calls, vi.spyOn(Ray.prototype, "intersectsTriangle")];
  }

  it.each(["pick", "pickWithRay", "multiPick", "multiPickWithRay"])("on %s is called, and obeyed", async (name) => {
    const [skipped, masked, host] = [boxAt(0), boxAt(0, 2), boxAt(5), boxAt(0, 9)];
    host.thinInstanceSetBuffer("matrix", translations([0, 0, 0], [-5, 0, 4]));
    host.thinInstanceEnablePicking = true;
    const aim = name.endsWith("Ray") ? [rayAt(0.1, 0.2)] : [100, 101];
    const [rt, calls, stockTests] = await enableAround(() =>
      wrap(Scene.prototype, name, (original) => original(...aim, (mesh) => mesh !== skipped)),
    );
    rt.setMeshOptions(masked, { mask: 2 });
    rt.pickOptions = { mask: 1 };
    const [info] = [scene[name]("the app's")].flat();
    expect([info.pickedMesh === host, info.thinInstanceIndex, calls]).toEqual([true, 1, [["the app's"]]]);
    expect(info.pickedPoint.z).toBeCloseTo(3.5);
    expect(stockTests.mock.calls.length).toBe(0);
  });

  it("on intersects is called for the meshes that are hit, and obeyed", async () => {
    const [refused, hit] = [boxAt(0), boxAt(0, 2), boxAt(5), boxAt(9)];
    const [rt, calls, stockTests] = await enableAround(() =>
      wrap(AbstractMesh.prototype, "intersects", (original, args, mesh) =>
        Object.assign(original(...args), mesh === refused && { hit: false }),
      ),
    );
    const info = scene.pickWithRay(rayAt(0.1, 0.2));
    expect([info.pickedMesh === hit, info.distance, calls.length]).toEqual([true, expect.closeTo(6.5), 2]);
    expect(rayAt(0.1, 0.2).intersectsMesh(hit).distance).toBeCloseTo(6.5);
    expect(rt.getStatistics().unsupported).toEqual([]);
    expect(stockTests.mock.calls.length).toBe(0);
    rt.dispose();
    calls.length = 0;
    scene.pickWithRay(rayAt(0.1, 0.2));
    expect(calls).toHaveLength(4);
  });
});

describe("Babylon's internals", () => {
  it("are all on the list, if they are wrapped", () => {
    const replace = vi.spyOn(Patches.prototype, "replace");
    const mesh = boxAt(0);
    addSkeleton(mesh);
    addMorph(mesh, (value) => value);
    scene.enableRayTracing().castRay(rayAt(0, 0));
    const listed = Object.values(REQUIRED).join(" ").split(" ");
    expect(replace.mock.calls.length).toBeGreaterThan(30);
    expect(replace.mock.calls.map(([, name]) => name).filter((name) => !listed.includes(name))).toEqual([]);
  });

  it.each([
    [TransformNode, "resetLocalMatrix"],
    [Mesh, "thinInstancePartialBufferUpdate"],
    [MorphTargetManager, "removeTarget"],
  ])("may be missing: picks are stock's, casts are right, and one message says so (%#)", (type, name) => {
    const mesh = CreateBox("box", { updatable: true }, scene);
    addMorph(mesh, (value) => value);
    keep(type.prototype, name);
    delete type.prototype[name];
    const [before, warn] = [prototypes(), vi.spyOn(Logger, "Warn").mockImplementation(() => {})];
    const rt = scene.enableRayTracing();
    expect(rt.castRay(rayAt(0.1, 0.2)).hit).toBe(true);
    mesh.position = new Vector3(4, 0, 0);
    mesh.updateMeshPositions((positions) => positions.forEach((value, i) => (positions[i] = 2 * value)), false);
    expect(rt.castRay(rayAt(4.1, 0.2)).distance).toBeCloseTo(4);
    const stockTests = vi.spyOn(Ray.prototype, "intersectsTriangle");
    expect(scene.pickWithRay(rayAt(4.1, 0.2)).hit).toBe(true);
    expect(stockTests).toHaveBeenCalled();
    expect(warn.mock.calls).toEqual([[expect.stringContaining(`${type.name}.${name}`)]]);
    stockTests.mockRestore();
    rt.dispose();
    expect(prototypes()).toEqual(before);
  });

  it("hold no state of ours, and the math classes are left alone", () => {
    const boxes = Array.from({ length: 100 }, (_, i) => boxAt(i));
    scene.render();
    const describeAll = (objects) =>
      objects.map((one) => [Object.getPrototypeOf(one), Object.getOwnPropertyDescriptors(one)]);
    const state = () =>
      describeAll([
        ...[Matrix, Vector3, Quaternion].flatMap((type) => [type, type.prototype]),
        ...boxes.flatMap((box) => [box.position, box.getWorldMatrix()]),
      ]);
    const before = state();
    const rt = scene.enableRayTracing();
    for (let i = 0; i < 100; i++) rt.castRay(rayAt(i, 0));
    expect(state()).toEqual(before);
  });
});

describe("memory", () => {
  async function survivors(references) {
    setFlagsFromString("--expose-gc");
    await new Promise((resolve) => setTimeout(resolve, 20));
    runInNewContext("gc")();
    return references.flatMap((reference) => reference.deref()?.constructor.name ?? []);
  }

  it("of disposed meshes goes with them, with no query after", async () => {
    const rt = scene.enableRayTracing();
    const child = boxAt(0, 9);
    async function addAndDispose() {
      const meshes = Array.from({ length: 40 }, (_, i) => boxAt(i));
      addSkeleton(meshes[1]);
      addMorph(meshes[2], (value) => value);
      meshes[3].scaling = child.scaling;
      meshes[4].freezeWorldMatrix();
      child.parent = meshes[5];
      await rt.traceRaysAsync(packRays([rayAt(0, 0)]));
      for (let i = 0; i < 40; i++) rt.castRay(rayAt(i, 0));
      for (const mesh of meshes) mesh.dispose(true);
      return meshes.map((mesh) => new WeakRef(mesh));
    }
    expect(await survivors(await addAndDispose())).toEqual([]);
  });

  it("of a disposed rt goes, though it is still held", async () => {
    const rt = scene.enableRayTracing();
    async function useAndDispose() {
      const meshes = Array.from({ length: 40 }, (_, i) => boxAt(i));
      await rt.traceRaysAsync(packRays([rayAt(0, 0)]));
      for (let i = 0; i < 40; i++) rt.castRay(rayAt(i, 0));
      const held = [...rt.core.trees.byShape.values()].map(({ tree }) => tree.words);
      held.push(rt.picker.pickTree.tree.boxes, rt.update().instances.words, ...rt.model.entries);
      rt.dispose();
      // Babylon takes observers away after a timer, and until then keeps what it last told them.
      await new Promise((resolve) => setTimeout(resolve));
      return [...held, ...meshes.map((mesh) => (mesh.dispose(), mesh))].map((one) => new WeakRef(one));
    }
    expect([await survivors(await useAndDispose()), rt.isDisposed]).toEqual([[], true]);
  });
});
