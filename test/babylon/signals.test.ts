import { BakedVertexAnimationManager } from "@babylonjs/core/BakedVertexAnimation/bakedVertexAnimationManager.js";
import { VertexBuffer } from "@babylonjs/core/Buffers/buffer.js";
import { NodeMaterial } from "@babylonjs/core/Materials/Node/nodeMaterial.js";
import { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { SolidParticleSystem } from "@babylonjs/core/Particles/solidParticleSystem.js";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { addMorph, addSkeleton, createMesh, createScene, packRays, rayAt, translations } from "../support/scenes.js";

let scene, rt, mesh;
beforeEach(() => {
  rt = (scene = createScene()).enableRayTracing();
  mesh = CreateBox("box", { updatable: true }, scene);
});
afterEach(() => scene.getEngine().dispose());

const XS = [0, 2, 4, 6, 8];

/** Those of `XS` where something is; casts and batches must agree. */
async function occupied() {
  const rays = XS.map((x) => rayAt(x + 0.1, 0.2));
  const cast = XS.filter((_, i) => rt.castRay(rays[i]).hit);
  const hits = await rt.traceRaysAsync(packRays(rays));
  expect(XS.filter((_, i) => hits.isHit(i))).toEqual(cast);
  return cast;
}

const shifted = (by) => Float32Array.from(mesh.getVerticesData("position"), (value, i) => value + (i % 3 ? 0 : by));

describe("between two queries in one frame", () => {
  const moves = {
    "position.x": () => (mesh.position.x = 4),
    "position.set": () => mesh.position.set(4, 0, 0),
    setAbsolutePosition: () => mesh.setAbsolutePosition(new Vector3(4, 0, 0)),
    translate: () => mesh.translate(Vector3.Right(), 4),
    "a write that leaves only a flag": () => new Vector3(2, 0, 0).scaleToRef(2, mesh.position),
    "a new parent": () =>
      (mesh.parent = Object.assign(new TransformNode("", scene), { position: new Vector3(4, 0, 0) })),
    "a frozen matrix": () => mesh.freezeWorldMatrix(Matrix.Translation(4, 0, 0)),
    "the world matrix, in place": () => mesh.getWorldMatrix().setTranslationFromFloats(4, 0, 0),
    "another geometry": () => createMesh(scene, shifted(4), mesh.getIndices()).geometry.applyToMesh(mesh),
    "updateVerticesData with no new bounds": () => mesh.updateVerticesData("position", shifted(4)),
    "partial updates, after which Babylon has no copy": () => {
      const positions = shifted(4);
      mesh.getVertexBuffer("position").updateDirectly(positions.subarray(36), 36);
      mesh.getVertexBuffer("position").updateDirectly(positions.subarray(0, 36), 0);
    },
    "a new morph target": () => (addMorph(mesh, (value, i) => value + (i % 3 ? 0 : 8)).influence = 0.5),
    "a new skeleton": () => (addSkeleton(mesh).getParent().position = new Vector3(4, 0, 0)),
    "a hand-edited mesh list": () => {
      const other = Object.assign(CreateBox("other", {}, scene), { position: new Vector3(4, 0, 0) });
      scene.meshes = [other];
    },
    "a raw write and markDirty": () => {
      mesh.getVerticesData("position").set(shifted(4));
      rt.markDirty(mesh);
    },
  };

  it.each(Object.keys(moves))("a move is seen: %s", async (name) => {
    scene.render();
    expect(await occupied()).toEqual([0]);
    moves[name]();
    expect(await occupied()).toEqual([4]);
  });

  it("a mesh is still followed after baking has given it another world matrix", async () => {
    mesh.position.x = 2;
    expect(await occupied()).toEqual([2]);
    mesh.bakeCurrentTransformIntoVertices();
    scene.render();
    expect(await occupied()).toEqual([2]);
    mesh.position = new Vector3(4, 0, 0);
    expect(await occupied()).toEqual([6]);
  });

  it("a mesh that stops following the camera is back at its place", async () => {
    scene.activeCamera.position.set(4, 0, 0);
    mesh.infiniteDistance = true;
    scene.render();
    expect(scene.pickWithRay(rayAt(4.1, 0.2)).pickedMesh).toBe(mesh);
    mesh.infiniteDistance = false;
    expect(await occupied()).toEqual([0]);
  });

  it.each(["pick", "cast"])("an observer of a world matrix may %s", (how) => {
    const ask = (ray) => (how === "pick" ? scene.pickWithRay(ray) : rt.castRay(ray));
    const walker = CreateBox("walker", {}, scene);
    const found = [];
    walker.onAfterWorldMatrixUpdateObservable.add(() => found.push(ask(rayAt(0, 0)).pickedMesh?.name));
    walker.position = new Vector3(4, 0, 0);
    expect(ask(rayAt(4, 0)).pickedMesh).toBe(walker);
    expect(found).toEqual(["box"]);
  });

  it("an observer of a world matrix that throws leaves every mesh followed", async () => {
    const other = CreateBox("other", {}, scene);
    await occupied();
    mesh.onAfterWorldMatrixUpdateObservable.add(() => {
      mesh.onAfterWorldMatrixUpdateObservable.clear();
      throw new Error("the app's");
    });
    mesh.position = new Vector3(2, 0, 0);
    other.position = new Vector3(4, 0, 0);
    await expect(occupied()).rejects.toThrow("the app's");
    expect(await occupied()).toEqual([2, 4]);
    mesh.position = new Vector3(6, 0, 0);
    expect(await occupied()).toEqual([4, 6]);
  });

  it("a clone that draws its source's thin instances follows them", async () => {
    mesh.thinInstanceSetBuffer("matrix", translations([0, 0, 0]), 16, false);
    const clone = Object.assign(mesh.clone("clone"), { thinInstanceCount: 1, position: new Vector3(2, 0, 0) });
    expect(await occupied()).toEqual([0, 2]);
    clone.source.thinInstanceSetMatrixAt(0, Matrix.Translation(4, 0, 0));
    expect(await occupied()).toEqual([4, 6]);
  });

  it("a mesh that is listed twice stays until both are removed", async () => {
    scene.addMesh(mesh);
    CreateBox("other", {}, scene).position.x = 2;
    for (const expected of [[0, 2], [0, 2], [2]]) {
      expect(await occupied()).toEqual(expected);
      scene.removeMesh(mesh);
    }
  });

  it("clearing Babylon's vertex data keeps the meshes that were read, and reports the others", async () => {
    expect(await occupied()).toEqual([0]);
    mesh.clone("twin");
    CreateBox("unread", {}, scene).createInstance("instance");
    scene.clearCachedVertexData();
    mesh.visibility = 0.5;
    expect(await occupied()).toEqual([0]);
    expect(rt.getStatistics().unsupported.map(({ name }) => name)).toEqual(["unread", "instance"]);
  });

  it("a disposed geometry is gone from all its meshes", async () => {
    mesh.clone("clone").position.x = 2;
    expect(await occupied()).toEqual([0, 2]);
    mesh.geometry.dispose();
    const hits = await rt.traceRaysAsync(packRays([rayAt(0, 0), rayAt(2, 0)]));
    expect([hits.isHit(0), hits.isHit(1)]).toEqual([false, false]);
  });

  it("copies of partial updates do not outlive the listening", async () => {
    const [atTwo, atFour] = [shifted(2), shifted(4)];
    const host = CreateBox("host", {}, scene);
    host.thinInstanceSetBuffer("matrix", translations([0, 0, 0]), 16, false);
    host.thinInstancePartialBufferUpdate("matrix", translations([6, 0, 0]), 0);
    mesh.getVertexBuffer("position").updateDirectly(atTwo.subarray(36), 36);
    rt.dispose();
    mesh.updateVerticesData("position", atFour);
    host.thinInstanceSetMatrixAt(0, Matrix.Translation(8, 0, 0));
    rt = scene.enableRayTracing();
    expect(await occupied()).toEqual([4, 8]);
  });

  it("edits are seen among many nodes and many queries", () => {
    const others = Array.from({ length: 100 }, () => mesh.createInstance(""));
    for (const other of others) other.position.y = 9;
    const edits = [
      (x) => (mesh.position.x = x),
      (x) => mesh.position.set(x, 0, 0),
      (x) => mesh.position.addInPlace(new Vector3(x - mesh.position.x, 0, 0)),
      (x) => (mesh.position = new Vector3(x, 0, 0)),
      (x) => Vector3.Right().scaleToRef(x, mesh.position),
      (x) => [...others, mesh].forEach((one) => (one.position.x = x)),
    ];
    for (let step = 1; step < 30; step++) {
      edits[step % edits.length](2 * step);
      expect(rt.castRay(rayAt(2 * step, 0)).pickedMesh).toBe(mesh);
    }
    expect(Object.getPrototypeOf(mesh.position)).toBe(Vector3.prototype);
  });

  it("frozen meshes may share a matrix", async () => {
    const matrix = Matrix.Identity();
    const other = createMesh(scene, shifted(2), mesh.getIndices());
    for (const one of [mesh, other]) one.freezeWorldMatrix(matrix);
    expect(await occupied()).toEqual([0, 2]);
    Matrix.TranslationToRef(4, 0, 0, matrix);
    expect(await occupied()).toEqual([4, 6]);
    mesh.dispose();
    Matrix.TranslationToRef(6, 0, 0, matrix);
    expect(await occupied()).toEqual([8]);
  });

  it("thin instances are followed by every route", async () => {
    mesh.thinInstanceSetBuffer("matrix", translations([0, 0, 0], [2, 0, 0]), 16, false);
    expect(await occupied()).toEqual([0, 2]);
    mesh.thinInstanceSetMatrixAt(0, Matrix.Translation(4, 0, 0), false);
    expect(await occupied()).toEqual([2, 4]);
    mesh.thinInstancePartialBufferUpdate("matrix", translations([6, 0, 0]), 16);
    expect(await occupied()).toEqual([4, 6]);
    mesh.thinInstanceBufferUpdated("matrix");
    expect(await occupied()).toEqual([2, 4]);
    mesh.thinInstanceCount = 1;
    expect(await occupied()).toEqual([4]);
    mesh.thinInstanceSetBuffer("matrix", null);
    expect(await occupied()).toEqual([0]);
  });

  it("solid particles are followed, and keep their faces", async () => {
    const particles = new SolidParticleSystem("particles", scene, { isPickable: true });
    particles.addShape(mesh, 200);
    mesh.dispose();
    particles.buildMesh();
    for (let round = 0; round < 4; round++) {
      particles.particles.forEach((particle, i) =>
        particle.position.set(2 * ((i * [1, 7, 31, 89][round]) % 200), 0, 0),
      );
      particles.setParticles();
      for (const x of [...XS, ...XS]) {
        const { idx } = particles.pickedParticle(scene.pickWithRay(rayAt(x + 0.1, 0.2)));
        expect(particles.particles[idx].position.x).toBe(x);
      }
      expect(await occupied()).toEqual(XS);
    }
  });

  it("morph targets are followed when their vertices change", async () => {
    const target = addMorph(mesh, (value) => value);
    target.influence = 1;
    expect(await occupied()).toEqual([0]);
    target.setPositions(shifted(2));
    expect(await occupied()).toEqual([2]);
    target.getPositions().set(shifted(4));
    mesh.morphTargetManager.synchronize();
    expect(await occupied()).toEqual([4]);
  });
});

describe("from one frame to the next", () => {
  it("meshes follow cameras and bones", async () => {
    const body = createMesh(scene, [0, 9, 0, 1, 9, 0, 0, 10, 0], [0, 1, 2]);
    const limb = addSkeleton(body);
    mesh.attachToBone(limb, body);
    Object.assign(CreateBox("held", {}, scene), { parent: scene.activeCamera, position: new Vector3(2, 0, 10) });
    expect(await occupied()).toEqual([0, 2]);
    limb.position = new Vector3(4, 0, 0);
    scene.activeCamera.position.x = 6;
    scene.incrementRenderId();
    expect(await occupied()).toEqual([4, 8]);
  });

  it("software skinning is not applied twice", async () => {
    addSkeleton(mesh).getParent().position = new Vector3(2, 0, 0);
    mesh.computeBonesUsingShaders = false;
    await scene.whenReadyAsync();
    scene.render();
    expect(await occupied()).toEqual([2]);
  });

  it("frames with no query leave no growing queue", async () => {
    await occupied();
    for (let frame = 0; frame < 50; frame++) {
      mesh.position = new Vector3(frame / 12.25, 0, 0);
      scene.render();
    }
    expect(rt.model.transforms.queue).toHaveLength(1);
    expect(await occupied()).toEqual([4]);
  });
});

describe("unusual data", () => {
  it("quantised, interleaved and unaligned positions are read", async () => {
    const view = new DataView(new ArrayBuffer(1 + 24 * 9));
    mesh
      .getVerticesData("position")
      .forEach((value, i) => view.setInt16(1 + 9 * Math.floor(i / 3) + 2 * (i % 3), value * 32767, true));
    const layout = { stride: 9, offset: 1, size: 3, type: VertexBuffer.SHORT, normalized: true, useBytes: true };
    mesh.geometry.setVerticesBuffer(new VertexBuffer(scene.getEngine(), view, "position", layout), 24);
    expect(await occupied()).toEqual([0]);
    expect(rt.castRay(rayAt(0, 0)).distance).toBeCloseTo(4.5, 3);
  });

  it("bad indices and vertices lose only their own triangles", async () => {
    mesh.dispose();
    createMesh(scene, [0, 0, 0, 1, 0, 0, 0, 1, 0, NaN, 0, 0, Infinity, 1, 1], [0, 1, 99, 0, 1, 3, 0, 4, 2, 0, 1, 2]);
    expect(await occupied()).toEqual([0]);
    expect(rt.castRay(rayAt(0.1, 0.2)).faceId).toBe(3);
  });

  it("meshes that cannot be read or posed are reported by name", async () => {
    const [baked, shaded, plain] = ["baked", "shaded", "plain"].map((name) => CreateBox(name, {}, scene));
    mesh.geometry.clearCachedData();
    baked.bakedVertexAnimationManager = new BakedVertexAnimationManager(scene);
    shaded.material = new ShaderMaterial("", scene, "default");
    plain.material = new NodeMaterial("", scene);
    plain.material.setToDefault();
    expect(rt.getStatistics().unsupported.map(({ name }) => name)).toEqual(["box", "baked", "shaded"]);
    expect(scene.pickWithRay(rayAt(0.1, 0.2)).pickedMesh).toBe(baked);
  });
});
