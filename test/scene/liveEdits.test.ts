import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { PickWithRay, Ray } from "@babylonjs/core/Culling/ray.js";
import { PointLight } from "@babylonjs/core/Lights/pointLight.js";
import { Space } from "@babylonjs/core/Maths/math.axis.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateLines } from "@babylonjs/core/Meshes/Builders/linesBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { seededRandom } from "../support/random.js";
import { addMorph, addSkeleton, createMesh, createScene, rayAt, translations } from "../support/scenes.js";
import { findWriters } from "../support/writers.js";

let scene, rt;
beforeEach(() => (rt = (scene = createScene()).enableRayTracing()));
afterEach(() => scene.getEngine().dispose());

const boxAt = (x, y = 0, z = 0) => Object.assign(CreateBox("box", {}, scene), { position: new Vector3(x, y, z) });
const XS = [0, 2, 4, 6, 8];
const occupied = () => XS.filter((x) => rt.castRay(rayAt(x + 0.1, 0.2)).hit);

describe("hundreds of meshes, with no frame", () => {
  const CORNERS = [0, 0, 0, 1, 0, 0, 0, 1, 0];

  /** The world matrix from the node's fields, with nothing that Babylon has cached. */
  function worldOf(node) {
    if (node.isWorldMatrixFrozen) return node.worldMatrixFromCache;
    const rotation = node.rotationQuaternion ?? Quaternion.FromEulerVector(node.rotation);
    let local = node.getPivotMatrix().multiply(Matrix.Compose(node.scaling, rotation, Vector3.Zero()));
    if (node.isUsingPostMultiplyPivotMatrix()) local = local.multiply(Matrix.Invert(node.getPivotMatrix()));
    local.addTranslationFromFloats(...node.position.asArray());
    return node.parent ? local.multiply(worldOf(node.parent)) : local;
  }

  /** Whether a short ray at the mesh's triangle meets it where it should be. Null if the triangle has collapsed. */
  function isInPlace(mesh) {
    const world = worldOf(mesh);
    const [a, b, c] = [0, 3, 6].map((at) => Vector3.TransformCoordinates(Vector3.FromArray(CORNERS, at), world));
    const normal = b.subtract(a).cross(c.subtract(a));
    const reach = a.length() + b.length() + c.length();
    if (!(normal.length() > 1e-2 && reach < 1e3 && Math.abs(world.determinant()) > 1e-3)) return null;
    const target = a.scale(0.5).add(b.scale(0.3)).add(c.scale(0.2));
    const ray = new Ray(target.add(normal.normalize().scale(0.1)), normal.negate(), 0.2);
    const { hit, bu, bv, distance } = scene.pickWithRay(ray, (other) => other === mesh);
    return hit && Math.hypot(bu - 0.5, bv - 0.3, distance - 0.1) < 0.02;
  }

  it.each([1, 2])("every public writer of a transform is seen: seed %i", (seed) => {
    const random = seededRandom(seed);
    const choose = (list) => list[Math.floor(random() * list.length)];
    const vector = () => new Vector3(0.5 + random(), 0.5 + random(), 0.5 + random());
    const quaternion = () => Quaternion.FromEulerVector(vector());
    const matrix = () => Matrix.Compose(vector(), quaternion(), vector());
    const source = createMesh(scene, CORNERS, [0, 1, 2]);
    const groups = Array.from({ length: 20 }, () => new TransformNode("group", scene));
    const loose = Array.from({ length: 200 }, (_, i) => (i % 2 ? source.clone() : source.createInstance("")));
    const frozen = Array.from({ length: 300 }, () => source.createInstance("").freezeWorldMatrix(matrix()));
    const nodes = [...groups, ...loose];
    nodes.forEach((node, i) => (node.parent = i > 4 && i % 3 ? choose(groups.slice(0, i)) : null));
    const reset = (node) => {
      node.position.copyFrom(vector().scale(9));
      node.scaling.copyFrom(vector());
    };
    nodes.forEach(reset);
    const otherThan = (node) => choose(groups.filter((one) => one !== node && !one.isDescendantOf(node)));

    const ofNodes = {
      position: (node) => (node.position = vector()),
      rotation: (node) => (node.rotation = vector()),
      rotationQuaternion: (node) => (node.rotationQuaternion = quaternion()),
      scaling: (node) => (node.scaling = vector()),
      parent: (node) => (node.parent = otherThan(node) ?? null),
      setParent: (node) => node.setParent(otherThan(node) ?? null),
      addChild: (node) => otherThan(node)?.addChild(node),
      removeChild: (node) => node.parent?.removeChild(node),
      setAbsolutePosition: (node) => node.setAbsolutePosition(vector()),
      setPositionWithLocalVector: (node) => node.setPositionWithLocalVector(vector()),
      locallyTranslate: (node) => node.locallyTranslate(vector()),
      translate: (node) => node.translate(vector(), 1, choose([Space.LOCAL, Space.WORLD])),
      rotate: (node) => node.rotate(vector(), 1, choose([Space.LOCAL, Space.WORLD])),
      rotateAround: (node) => node.rotateAround(vector(), vector(), 1),
      addRotation: (node) => node.addRotation(...vector().asArray()),
      lookAt: (node) => node.lookAt(vector()),
      setDirection: (node) => node.setDirection(vector()),
      setPivotPoint: (node) => node.setPivotPoint(vector()),
      setPivotMatrix: (node) => node.setPivotMatrix(Matrix.Translation(...vector().asArray())),
      setPreTransformMatrix: (node) => node.setPreTransformMatrix(matrix()),
      resetLocalMatrix: (node) => node.resetLocalMatrix(),
      normalizeToUnitCube: (node) => node.getTotalVertices && node.normalizeToUnitCube(),
      movePOV: (node) => node.movePOV?.(1, 2, 3),
      rotatePOV: (node) => node.rotatePOV?.(1, 2, 3),
      alignWithNormal: (node) => node.alignWithNormal?.(vector().normalize()),
      "freeze and unfreeze": (node) => node.freezeWorldMatrix(matrix(), true).unfreezeWorldMatrix(),
      "a shared position": (node) => (node.position = choose(loose).position),
      "a shared scaling": (node) => (node.scaling = choose(loose).scaling),
    };
    const samples = { vector, quaternion, matrix };
    const targets = {
      vector: (node) => choose([node.position, node.position, node.scaling, node.rotation]),
      quaternion: (node) => node.rotationQuaternion,
      matrix: (node) => node.getWorldMatrix(),
    };
    const writers = findWriters(samples);
    expect(writers.length).toBeGreaterThan(150);

    const stale = [];
    let checkCount = 0;
    function check(name, edited) {
      // Whoever computes a matrix first clears the flags that say it was edited.
      if (random() < 0.3) edited.computeWorldMatrix(true);
      const sharers = loose.filter((one) => one.position === edited.position || one.scaling === edited.scaling);
      const affected = [edited, ...sharers].flatMap((node) => [node, ...node.getChildMeshes().slice(0, 8)]);
      for (const mesh of [...affected, choose(loose), choose(frozen)]) {
        const result = mesh.getTotalVertices ? isInPlace(mesh) : null;
        if (result === false) stale.push(name);
        checkCount += +result;
      }
      for (let i = 0; i < 20; i++) rt.castRay(rayAt(9 * random(), 9 * random()));
    }
    for (const { name, kind, write } of writers) {
      const [nodeName, editNode] = choose(Object.entries(ofNodes));
      const other = choose(nodes);
      editNode(other);
      check(nodeName, other);
      const node = choose(kind === "matrix" ? frozen : nodes);
      if (kind === "quaternion") node.rotationQuaternion ??= quaternion();
      check("set-up", node);
      const target = targets[kind](node);
      write(target);
      // A projection places no mesh.
      if (kind !== "matrix" || (target.m[15] === 1 && target.m[3] ** 2 + target.m[7] ** 2 + target.m[11] ** 2 === 0)) {
        check(name, node);
      }
      target.copyFrom(samples[kind]());
      check("copyFrom", node);
    }
    for (const [name, editNode] of Object.entries(ofNodes)) {
      for (const node of [choose(groups), choose(loose)]) {
        editNode(node);
        check(name, node);
      }
    }
    expect(stale).toEqual([]);
    expect(checkCount).toBeGreaterThan(2000);
  });
});

describe("with no frame, a mesh follows", () => {
  const carriers = {
    camera: () => new FreeCamera("carrier", Vector3.Zero(), scene),
    light: () => new PointLight("carrier", Vector3.Zero(), scene),
    "node of another scene": () => new TransformNode("carrier", createScene(scene.getEngine())),
  };

  it.each(Object.keys(carriers))("a %s that is its parent, and the parent of that", (kind) => {
    const carrier = (boxAt(0).parent = carriers[kind]());
    const rig = (carrier.parent = new TransformNode("rig", carrier.getScene()));
    expect(occupied()).toEqual([0]);
    carrier.position.x = 2;
    expect(occupied()).toEqual([2]);
    rig.position.x = 4;
    expect(occupied()).toEqual([6]);
  });

  it.each([true, false])("a node that its bone is linked to; skinned by shaders: %s", (byShaders) => {
    const mesh = boxAt(0);
    const root = addSkeleton(mesh).getParent();
    mesh.setVerticesData("normal", mesh.getVerticesData("normal"), true);
    mesh.computeBonesUsingShaders = byShaders;
    expect(occupied()).toEqual([0]);
    const node = new TransformNode("joint", scene);
    node.position.x = 2;
    root.linkTransformNode(node);
    expect(occupied()).toEqual([2]);
    node.position.addToRef(node.position, node.position);
    expect(occupied()).toEqual([4]);
    node.scaling.x = 5;
    expect(occupied()).toEqual([2, 4, 6]);
    node.rotation.y = Math.PI / 2;
    expect(occupied()).toEqual([4]);
  });

  it("a bone that it is attached to, and the mesh that has the bone", () => {
    const body = boxAt(0, 9);
    const limb = addSkeleton(body);
    boxAt(0, -9).attachToBone(limb, body);
    expect(occupied()).toEqual([0]);
    limb.position = new Vector3(2, 0, 0);
    expect(occupied()).toEqual([2]);
    body.position.x = 2;
    expect(occupied()).toEqual([4]);
    limb.linkTransformNode(new TransformNode("joint", scene));
    limb.getTransformNode().position.x = 6;
    expect(occupied()).toEqual([8]);
  });

  it("its morph targets, old and new", () => {
    const mesh = boxAt(0);
    const shift = (value, i) => value + (i % 3 ? 0 : 2);
    const first = addMorph(mesh, shift);
    expect(occupied()).toEqual([0]);
    first.influence = 1;
    const second = addMorph(mesh, shift);
    expect(occupied()).toEqual([2]);
    second.influence = 2;
    expect(occupied()).toEqual([6]);
    mesh.morphTargetManager.enablePositionMorphing = false;
    expect(occupied()).toEqual([0]);
  });

  it("the camera that it faces", () => {
    const sign = Object.assign(CreateBox("sign", { width: 9, depth: 0.4 }, scene), { billboardMode: 7 });
    expect(occupied()).toEqual([0, 2, 4]);
    const rig = (scene.activeCamera.parent = new TransformNode("rig", scene));
    rig.rotation.y = Math.PI / 2;
    expect(occupied()).toEqual([0]);
    scene.activeCamera = new FreeCamera("other", Vector3.Zero(), scene);
    expect(occupied()).toEqual([0, 2, 4]);
    sign.position.x = 4;
    expect(occupied()).toEqual(XS);
  });

  it("a frozen parent whose matrix is edited, and lines that are its parent", () => {
    const lines = CreateLines("lines", { points: [new Vector3(0, 9, 0), new Vector3(1, 9, 0)] }, scene);
    expect(occupied()).toEqual([]);
    lines.position.x = 2;
    boxAt(0).parent = lines;
    expect(occupied()).toEqual([2]);
    lines.position.x = 4;
    expect(occupied()).toEqual([4]);
    const matrix = lines.freezeWorldMatrix().getWorldMatrix();
    expect(occupied()).toEqual([4]);
    matrix.setTranslationFromFloats(6, 0, 0);
    expect(occupied()).toEqual([6]);
  });
});

describe("with no frame", () => {
  it("every route to a mesh sees its parent's move", () => {
    const mesh = boxAt(0);
    const parent = (mesh.parent = new TransformNode("parent", scene));
    const routes = [
      (ray) => ray.intersectsMesh(mesh),
      (ray) => ray.intersectsMeshes([mesh])[0],
      (ray) => PickWithRay(scene, ray),
      () => mesh.intersects(rayAt(0, 0)),
    ];
    routes.forEach((route, i) => {
      mesh.computeWorldMatrix(true);
      parent.position.x = 2 * i + 2;
      expect(route(rayAt(2 * i + 2, 0)).pickedPoint.x).toBeCloseTo(2 * i + 2);
    });
  });

  it("the free pick functions see a thin instance that has left its host's bounds", () => {
    const host = Object.assign(boxAt(0), { thinInstanceEnablePicking: true });
    host.thinInstanceSetBuffer("matrix", translations([0, 0, 0], [2, 0, 0]), 16, false);
    host.thinInstanceSetMatrixAt(1, Matrix.Translation(8, 0, 0), false);
    expect(PickWithRay(scene, rayAt(8.1, 0.2))).toMatchObject({ thinInstanceIndex: 1, distance: 4.5 });
  });

  it("Ray.intersectsMesh sees a mesh that has just been flattened", () => {
    const mesh = boxAt(2, 0, 1);
    occupied();
    mesh.scaling.set(3, 3, 0);
    expect(rayAt(3.2, 0.1).intersectsMesh(mesh).distance).toBeCloseTo(6);
    expect(rayAt(3.7, 0.1).intersectsMesh(mesh).hit).toBe(false);
  });

  it("Ray.intersectsMesh sees a mesh that is flat only to within rounding", () => {
    const mesh = Object.assign(boxAt(0), { rotation: new Vector3(0.3, 0.7, 0.2) });
    const parent = (mesh.parent = Object.assign(new TransformNode("", scene), { rotation: new Vector3(0.4, 0.5, 0) }));
    parent.scaling.z = 0;
    expect(rayAt(0, 0).intersectsMesh(mesh).distance).toBeCloseTo(5);
  });

  it("assignments to most meshes are seen, and so is what follows them", () => {
    const meshes = XS.map((x) => boxAt(x, 9));
    occupied();
    for (const mesh of meshes) mesh.position = mesh.position.clone();
    scene.render();
    meshes.at(-1).position.y = 0;
    expect(occupied()).toEqual([8]);
    meshes.at(-2).position.y = 0;
    expect(occupied()).toEqual([6, 8]);
  });

  it("a pick on screen sees the move of the camera's parent", () => {
    const mesh = boxAt(8);
    const rig = (scene.activeCamera.parent = new TransformNode("rig", scene));
    expect(scene.pick(100, 100).hit).toBe(false);
    rig.position.x = 8;
    expect(scene.pick(100, 100).pickedMesh).toBe(mesh);
  });

  it("a pick sees lines that casts have left alone", () => {
    const lines = CreateLines("lines", { points: [new Vector3(0, -1, 0), new Vector3(0, 1, 0)] }, scene);
    expect(scene.pickWithRay(rayAt(0, 0)).hit).toBe(true);
    lines.position.x = 4;
    lines.intersectionThreshold = 1;
    expect(occupied()).toEqual([]);
    expect(scene.pickWithRay(rayAt(4.9, 0)).hit).toBe(true);
  });

  it("observers of world matrices see every move, and their own moves are seen", () => {
    const walkers = Array.from({ length: 300 }, () => boxAt(0, 9));
    const [last, follower] = [boxAt(0), boxAt(0)];
    occupied();
    const found = new Set();
    for (const walker of walkers) {
      walker.onAfterWorldMatrixUpdateObservable.add(() => found.add(rt.castRay(rayAt(4, 0)).pickedMesh));
      walker.position.x = 1;
    }
    last.onAfterWorldMatrixUpdateObservable.add(() => (follower.position.x = last.position.x + 2));
    last.position.x = 4;
    expect(occupied()).toEqual([4, 6]);
    expect([...found]).toEqual([last]);
  });
});

describe("withStillScene", () => {
  it("sees edits from before it, assignments within it, and everything after it", () => {
    const [mesh, other] = [boxAt(0), boxAt(0)];
    occupied();
    mesh.position.x = 2;
    const result = rt.withStillScene(() => {
      expect(occupied()).toEqual([0, 2]);
      other.position = new Vector3(4, 0, 0);
      expect(occupied()).toEqual([2, 4]);
      mesh.position.x = 6;
      rt.markDirty(mesh);
      expect(occupied()).toEqual([4, 6]);
      mesh.position.x = 8;
      return "result";
    });
    expect([result, occupied()]).toEqual(["result", [4, 8]]);
  });

  it("ends when its function throws", () => {
    const mesh = boxAt(0);
    expect(() => rt.withStillScene(() => occupied().nothing())).toThrow(TypeError);
    mesh.position.x = 2;
    expect(occupied()).toEqual([2]);
  });
});
