import { Buffer } from "@babylonjs/core/Buffers/buffer.js";
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Material } from "@babylonjs/core/Materials/material.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { expect, it, onTestFinished } from "vitest";
import { raysAtCube, soup } from "../device/cpu/support.js";
import { bruteForce, closestHit, disagreements, expandIndices } from "../support/bruteForce.js";
import { createScene } from "../support/scenes.js";

/** A mesh whose positions are floats 2 to 4 of every 7, with NaN between them. */
function interleavedMesh(positions, indices) {
  const scene = createScene();
  onTestFinished(() => scene.dispose());
  const data = new Float32Array((7 * positions.length) / 3).fill(NaN);
  const buffer = new Buffer(scene.getEngine(), data, true, 7);
  const write = (values) => {
    values.forEach((value, i) => (data[7 * Math.floor(i / 3) + 2 + (i % 3)] = value));
    buffer.update(data);
  };
  write(positions);
  const mesh = Object.assign(new Mesh("mesh", scene), {
    isUnIndexed: !indices,
    sideOrientation: Material.ClockWiseSideOrientation,
  });
  mesh.setVerticesBuffer(buffer.createVertexBuffer("position", 2, 3), true, positions.length / 3);
  if (indices) mesh.setIndices(indices, positions.length / 3);
  return { mesh, write, rt: scene.enableRayTracing({ backend: "cpu" }) };
}

const backwards = (Type, length) => Type.from({ length }, (_, i) => length - 1 - i);
/** The start and the number of triangles of each submesh. */
// prettier-ignore
const layouts = {
  "that follow one another with gaps": [[30, 60], [211, 40], [450, 50]],
  "out of order": [[300, 100], [0, 100]],
  "that overlap": [[0, 120], [301, 90]],
};

it.each(Object.keys(layouts).flatMap((name) => [16, 32, 0].map((bits) => [name, bits])))(
  "finds the triangles of submeshes %s, with indices of %d bits, as the vertices move",
  async (name, bits) => {
    const indices = bits ? backwards(bits === 16 ? Uint16Array : Uint32Array, 600) : null;
    const { mesh, write, rt } = interleavedMesh(soup(200, 1, 0.3), indices);
    mesh.subMeshes = [];
    for (const [start, count] of layouts[name]) {
      if (indices) new SubMesh(0, 0, 600, start, 3 * count, mesh);
      else new SubMesh(0, start, 3 * count, 0, 0, mesh);
    }
    const rays = raysAtCube(60);
    for (const scale of [1, 1.05, 0.9]) {
      const positions = soup(200, 1, 0.3).map((value, i) => (scale > 1 && i % 100 === 0 ? NaN : value * scale));
      write(positions);
      const corners = indices ? expandIndices(positions, indices) : positions;
      const geometries = layouts[name].map(([start, count]) => corners.slice(3 * start, 3 * start + 9 * count));
      const instances = [{ geometries }];
      expect(disagreements(bruteForce(instances, rays), await rt.traceRaysAsync(rays))).toEqual([]);
      for (let at = 0; at < rays.length; at += 8) {
        const hit = closestHit(instances, rays.subarray(at, at + 8));
        const pick = rt.castRay(new Ray(Vector3.FromArray(rays, at), Vector3.FromArray(rays, at + 4)));
        expect(pick.hit && [pick.subMeshId, pick.subMeshFaceId]).toEqual(
          !!hit && [hit.geometryIndex, hit.primitiveIndex],
        );
      }
    }
  },
);

it("keeps no copy of a mesh's typed arrays, and counts those that it must make", async () => {
  const bytesFor = async (indices) => {
    const { rt } = interleavedMesh(soup(2000), indices);
    await rt.whenReadyAsync({ batches: true });
    return rt.getStatistics().cpuBytes / 2000;
  };
  const plain = await bytesFor(backwards(Uint16Array, 6000));
  expect(plain).toBeLessThan(20);
  expect(await bytesFor([...backwards(Uint16Array, 6000)])).toBeCloseTo(plain + 12);
});

it("traces a batch in workers on the vertices of its call, though they are overwritten at once", async () => {
  const triangles = soup(300, 1, 0.3);
  const { write, rt } = interleavedMesh(triangles, null);
  await rt.whenReadyAsync({ batches: true });
  const rays = raysAtCube(40_000);
  const states = [triangles, triangles.map((value) => 0.9 * value), triangles.map((value) => 1.1 * value)];
  const batches = states.map((state) => (write(state), rt.traceRaysAsync(rays)));
  write(triangles.map(() => 0));
  rt.closestPoint(Vector3.Zero());
  for (const [i, batch] of batches.entries()) {
    expect(disagreements(bruteForce([{ triangles: states[i] }], rays.subarray(0, 800)), await batch)).toEqual([]);
  }
});
