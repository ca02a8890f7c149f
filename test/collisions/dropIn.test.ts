import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { FlyCamera } from "@babylonjs/core/Cameras/flyCamera.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Collider } from "@babylonjs/core/Collisions/collider.js";
import { DefaultCollisionCoordinator } from "@babylonjs/core/Collisions/collisionCoordinator.js";
import "@babylonjs/core/Culling/Octrees/octreeSceneComponent.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { hasModel, loadModel } from "../support/models.js";
import { seededRandom } from "../support/random.js";
import { RandomScene } from "../support/randomScene.js";
import { addSkeleton, createNullEngine, createScene } from "../support/scenes.js";

let engine;
beforeEach(() => (engine = createNullEngine()));
afterEach(() => {
  engine.dispose();
  vi.restoreAllMocks();
  Collider.DoubleSidedCheck = false;
});

const solid = (mesh, name = mesh.name) => Object.assign(mesh, { checkCollisions: true, name });

/** Adds what `RandomScene` lacks: meshes large enough for a tree, and floors that tie with each other. */
const additions = {
  ball(s) {
    const sideOrientation = s.integer(3);
    const ball = CreateSphere(
      "",
      { segments: 2 + s.integer(10), diameter: 3, sideOrientation, updatable: true },
      s.scene,
    );
    // Stock hits a triangle whose corners differ only by rounding, as a pole's do, anywhere in its plane.
    ball.setVerticesData("position", ball.getVerticesData("position").map((value) => +value.toFixed(9)), true); // prettier-ignore
    return s.place(ball);
  },
  floor(s) {
    const floor = CreateGround(
      `floor ${s.count++}`,
      { width: 12, height: 12, subdivisions: 1 + s.integer(8) },
      s.scene,
    );
    floor.position.y = -2;
    return floor;
  },
  divided(s) {
    const mesh = additions.ball(s);
    mesh.subdivide(2 + s.integer(40));
    // With a material its indices are not edited, which would make stock throw.
    mesh.material = new StandardMaterial("", s.scene);
    if (s.random() < 0.5) {
      mesh.computeWorldMatrix();
      mesh.createOrUpdateSubmeshesOctree(4, 2);
    }
    return mesh;
  },
  "partly drawn"(s) {
    const mesh = additions.ball(s);
    mesh.subdivide(3);
    mesh.subMeshes.forEach((subMesh, i) => (subMesh.materialIndex = i));
    const subMaterials = [0, null, s.choose([1, 8])].map((fillMode) =>
      fillMode === null ? null : Object.assign(new StandardMaterial("", s.scene), { fillMode }),
    );
    return Object.assign(mesh, { material: Object.assign(new MultiMaterial("", s.scene), { subMaterials }) });
  },
  "long strip"(s) {
    const mesh = s.mesh(42);
    mesh.setIndices(Array.from({ length: 42 }, (_, i) => i));
    return Object.assign(mesh, { material: Object.assign(new StandardMaterial("", s.scene), { fillMode: 7 }) });
  },
  "skinned ball"(s) {
    const mesh = additions.ball(s);
    addSkeleton(mesh).position = s.vector(1);
    return mesh;
  },
  crowd(s) {
    const box = s.place(CreateBox("", { size: 0.5 }, s.scene));
    for (let i = 0; i < 40; i++) solid(s.place(box.createInstance("")));
    return box;
  },
};

const settings = [
  (s, mesh) => (mesh.checkCollisions = !mesh.checkCollisions),
  (s, mesh) => (mesh.collisionResponse = false),
  (s, mesh) => (mesh.collisionGroup = 1 + s.integer(3)),
  (s, mesh, rt) => rt?.setMeshOptions(mesh, { excluded: true }),
  (s, mesh) => mesh.skeleton && mesh.refreshBoundingInfo({ applySkeleton: true }),
  (s, mesh) => mesh.isAnInstance || (mesh.material ??= new StandardMaterial("", s.scene)),
  (s) => s.scene.meshes.splice(0, 2, ...s.scene.meshes.slice(0, 2).reverse()),
];

function addMovers(s, log) {
  const { scene } = s;
  const size = () => Vector3.FromArray([0, 1, 2].map(() => 0.1 + s.random()));
  const bodies = [0, 1].map((i) => {
    const body = solid(CreateBox(`body ${i}`, { size: 0.4 }, scene));
    Object.assign(body, { ellipsoid: size(), ellipsoidOffset: s.vector(0.3), collisionRetryCount: 1 + s.integer(5) });
    body.collisionMask = s.choose([-1, 1, 2]);
    body.onCollideObservable.add(({ name }) => log.push(name));
    body.onCollisionPositionChangeObservable.add((position) => log.push(position.asArray()));
    return (isLost) => {
      if (isLost) body.position = s.vector(3);
      body.surroundingMeshes = s.random() < 0.1 ? scene.meshes.filter(() => s.random() < 0.5).reverse() : null;
      body.computeWorldMatrix(true);
      const step = s.choose([s.vector(0.3), s.vector(6), new Vector3(0, -1, 0), Vector3.Zero()]);
      body.moveWithCollisions(step, s.random() < 0.8);
      log.push(body.collider.intersectionPoint?.asArray(), body.collider.slidePlaneNormal.asArray());
    };
  });
  scene.gravity.y = -0.2;
  const cameras = [FreeCamera, FlyCamera].map((Camera) => {
    const camera = new Camera("", s.vector(3), scene);
    Object.assign(camera, { ellipsoid: size(), ellipsoidOffset: s.vector(0.3), collisionMask: s.choose([-1, 2]) });
    Object.assign(camera, { checkCollisions: true, applyGravity: true, onCollide: ({ name }) => log.push(name) });
    return (isLost) => {
      if (isLost) camera.position = s.vector(3);
      camera.cameraDirection.copyFrom(s.vector(0.5));
      camera.update();
      log.push(camera.position.asArray());
    };
  });
  const orbit = new ArcRotateCamera("", 0, 1, 3, Vector3.Zero(), scene);
  Object.assign(orbit, { checkCollisions: true, collisionRadius: size(), onCollide: ({ name }) => log.push(name) });
  const turn = () => {
    Object.assign(orbit, { alpha: orbit.alpha + s.signed(0.5), beta: 1.5 + s.signed(1), radius: 3 + s.signed(1) });
    orbit.getViewMatrix(true);
    log.push(orbit.position.asArray());
  };
  return [...bodies, ...cameras, turn];
}

/** Everything that the movers report while a random scene is edited around them. */
async function walk(seed, isTraced) {
  const scene = createScene(engine, { rightHanded: seed % 3 === 0 });
  if (seed % 2) void scene.defaultMaterial;
  Collider.DoubleSidedCheck = seed % 5 === 0;
  const s = new RandomScene(scene, seed);
  for (let i = 0; i < 5; i++) s.choose(Object.values(additions))(s);
  scene.incrementRenderId();
  for (const mesh of scene.meshes) solid(mesh).computeWorldMatrix();
  const rt = isTraced ? scene.enableRayTracing() : null;
  await rt?.whenReadyAsync();
  const log = [];
  const movers = addMovers(s, log);
  for (let frame = 0; frame < 30; frame++) {
    const known = new Set(scene.meshes);
    log.push(s.edit());
    if (s.random() < 0.1) s.choose(Object.values(additions))(s);
    for (const mesh of scene.meshes) if (!known.has(mesh)) solid(mesh);
    s.choose(settings)(s, s.choose(scene.meshes), rt);
    // Stock would go on colliding with vertices that have since moved.
    for (const mesh of scene.meshes) {
      mesh.geometry?._resetPointsArrayCache();
      for (const subMesh of mesh.subMeshes ?? []) subMesh._lastColliderWorldVertices = null;
    }
    scene.incrementRenderId();
    if (s.random() < 0.7) for (const mesh of scene.meshes) mesh.computeWorldMatrix();
    for (const move of movers) move(s.random() < 0.3);
  }
  scene.dispose();
  return log;
}

it("walks bodies and cameras through random scenes to stock's positions, with stock's callbacks", async () => {
  let collisions = 0;
  for (let seed = 1; seed <= Number(process.env.RAYTRACING_COLLISION_SEEDS ?? 16); seed++) {
    const expected = await walk(seed, false);
    const actual = await walk(seed, true);
    const at = expected.findIndex((entry, i) => String(entry) !== String(actual[i]));
    expect(
      at,
      `seed ${seed}: ${actual[at]} for ${expected[at]} after ${expected.slice(0, at).filter((entry) => /\(/.test(entry))}`,
    ).toBe(-1);
    collisions += expected.filter((entry) => /^(node|floor|body) \d+$/.test(entry)).length;
  }
  expect(collisions).toBeGreaterThan(1000);
});

/** Where a body ends, and what it meets, in each of some moves from within a box. */
function roam(scene, min, max, radius, count) {
  const random = seededRandom(count);
  const body = new Mesh("body", scene);
  body.ellipsoid.set(radius, 2 * radius, radius);
  const log = Array.from({ length: count }, (_, i) => {
    if (i % 3 === 0) body.position = max.subtract(min).multiplyByFloats(random(), random(), random()).add(min);
    body.computeWorldMatrix(true);
    body.moveWithCollisions(new Vector3(random() - 0.5, -random(), random() - 0.5).scale(radius * (i % 3 ? 1 : 30)));
    return [...body.position.asArray(), body.collider.collidedMesh?.uniqueId];
  });
  body.dispose();
  return log;
}

it.each([
  ["at map coordinates", 1, 3e6, false],
  ["with map coordinates in its vertices", 1, 3e6, true],
  ["in kilometres", 1e-3, 0, false],
  ["in millimetres", 1e3, 0, true],
])("gets stock's positions on a fine mesh %s, also from within it", async (_, unit, offset, isBaked) => {
  const scene = createScene(engine);
  const ball = solid(CreateSphere("ball", { segments: 24, diameter: 4 * unit }, scene));
  ball.material = new StandardMaterial("", scene);
  const center = new Vector3(offset, 0, -offset);
  if (isBaked)
    ball.setVerticesData("position", ball.getVerticesData("position").map((v, i) => v + center.asArray()[i % 3])); // prettier-ignore
  else ball.position = center;
  ball.computeWorldMatrix(true);
  const reach = Vector3.One().scale(2 * unit);
  const ask = () => roam(scene, center.subtract(reach), center.add(reach), 0.7 * unit, 90);
  const expected = ask();
  await scene.enableRayTracing().whenReadyAsync();
  expect(ask()).toEqual(expected);
});

it.skipIf(!hasModel("reciprocating-saw.glb"))("gets stock's positions on a real model, with no tree yet", async () => {
  const scene = createScene(engine);
  await loadModel(scene, "reciprocating-saw.glb");
  for (const mesh of scene.meshes) solid(mesh).computeWorldMatrix(true);
  const { min, max } = scene.getWorldExtends();
  const ask = () => roam(scene, min, max, Vector3.Distance(min, max) / 80, 30);
  const expected = ask();
  const rt = scene.enableRayTracing();
  await vi.dynamicImportSettled();
  const loop = vi.spyOn(Collider.prototype, "_collide");
  expect(ask()).toEqual(expected);
  await rt.whenReadyAsync();
  expect(ask()).toEqual(expected);
  expect(loop).not.toHaveBeenCalled();
});

describe("beside other code", () => {
  function createLevel() {
    const scene = createScene(engine);
    const floor = CreateGround("floor", { width: 64, height: 64, subdivisions: 64, updatable: true }, scene);
    const far = Array.from({ length: 50 }, (_, i) => solid(CreateBox("far", {}, scene)).setAbsolutePosition(new Vector3(i, 9, 0))); // prettier-ignore
    for (const mesh of scene.meshes) mesh.computeWorldMatrix(true);
    const body = new Mesh("body", scene);
    const drop = () => {
      body.position.set(0.2, 3, 0.3);
      body.computeWorldMatrix(true);
      return body.moveWithCollisions(new Vector3(0, -5, 0)).position.y;
    };
    return { scene, floor: solid(floor), far, drop };
  }

  it("looks only at the meshes and triangles near the body, even hidden and excluded ones", async () => {
    const { scene, floor, far, drop } = createLevel();
    const rt = scene.enableRayTracing();
    rt.setMeshOptions(Object.assign(floor, { isVisible: false, isPickable: false }), { excluded: true });
    await rt.whenReadyAsync();
    // The first move brings the bounds of all that has moved up to date.
    drop();
    const [tests, looks] = [vi.spyOn(Collider.prototype, "_testTriangle"), vi.spyOn(far[0], "isEnabled")];
    expect(drop()).toBeCloseTo(1.01);
    expect(tests.mock.calls.length).toBeLessThan(12);
    expect(looks).not.toHaveBeenCalled();
  });

  it("loads by itself once a mesh collides, and restores all on dispose", async () => {
    const classes = [AbstractMesh, TransformNode, DefaultCollisionCoordinator];
    const members = () => classes.map(({ prototype }) => Object.getOwnPropertyDescriptors(prototype));
    const before = members();
    const scene = createScene(engine);
    const rt = scene.enableRayTracing();
    await vi.dynamicImportSettled();
    expect(members()[2]).toEqual(before[2]);
    solid(CreateBox("", {}, scene));
    await vi.dynamicImportSettled();
    expect(members()[2]).not.toEqual(before[2]);
    rt.dispose();
    expect(members()).toEqual(before);
    // Disposed before its code has come.
    scene.enableRayTracing().dispose();
    await vi.dynamicImportSettled();
    expect(members()).toEqual(before);
  });

  it("sees vertices that moved, which stock does not", async () => {
    const { scene, floor, drop } = createLevel();
    await scene.enableRayTracing().whenReadyAsync();
    drop();
    floor.updateVerticesData("position", floor.getVerticesData("position").map((v, i) => (i % 3 === 1 ? 0.5 : v))); // prettier-ignore
    expect(drop()).toBeCloseTo(1.51);
  });

  it("serves an app's own coordinator, and leaves its own collider and mesh tests alone", async () => {
    const { scene, floor, far, drop } = createLevel();
    let [triangles, sceneSeen] = [0, null];
    class Counting extends Collider {
      _testTriangle(...args) {
        triangles++;
        super._testTriangle(...args);
      }
    }
    class Own extends DefaultCollisionCoordinator {
      _collideWithWorld(...args) {
        sceneSeen = this._scene;
        super._collideWithWorld(...args);
      }
    }
    const ownTest = vi.spyOn(far[0], "_checkCollision");
    await scene.enableRayTracing().whenReadyAsync();
    vi.spyOn(Scene, "CollisionCoordinatorFactory").mockImplementation(() => new Own());
    expect(drop()).toBeCloseTo(1.01);
    expect(sceneSeen === scene && ownTest.mock.calls.length > 0).toBe(true);
    scene.collisionCoordinator.createCollider = () => new Counting();
    new Mesh("", scene).moveWithCollisions(new Vector3(0, 1, 0));
    expect(triangles).toBeGreaterThanOrEqual(floor.getTotalIndices() / 3);
  });
});
