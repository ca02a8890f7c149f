import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Scene } from "@babylonjs/core/scene.js";
import { expect, it } from "vitest";
import { bruteForce, disagreements, expandIndices, transformPoint } from "../../support/bruteForce.js";
import { itForEachModel, loadModel } from "../../support/models.js";
import { seededRandom } from "../../support/random.js";
import { useRig } from "./rig.js";
import { range, ray } from "./shapes.js";

const RAY_COUNT = Number(process.env.RAYTRACING_MODEL_RAYS ?? 200);
const rigs = [useRig("cpu"), useRig("gpu")];

/** Each mesh as an indexed triangle list, whatever it is drawn as, and where its instances are. */
async function readInstances(name) {
  const scene = new Scene(new NullEngine());
  await loadModel(scene, name, { skipMaterials: true });
  const meshes = new Map();
  const instances = scene.meshes.flatMap((node) => {
    if (node.getTotalVertices() < 3) return [];
    const source = node.sourceMesh ?? node;
    if (!meshes.has(source)) {
      const positions = new Float32Array(source.getVerticesData("position"));
      const indices = Uint32Array.from(source.getTotalIndices() ? source.getIndices() : range(positions.length / 3));
      meshes.set(source, { positions, indices, triangles: expandIndices(positions, indices) });
    }
    const world = node.computeWorldMatrix(true);
    const matrices = node.hasThinInstances
      ? node.thinInstanceGetWorldMatrices().map((m) => m.multiply(world))
      : [world];
    const mesh = meshes.get(source);
    return matrices.map(({ m }) => {
      return {
        mesh,
        triangles: mesh.triangles,
        transform: range(12).map((i) => Math.fround(m[4 * (i % 4) + (i >> 2)])),
      };
    });
  });
  scene.getEngine().dispose();
  return instances.filter(({ triangles }) => triangles.length > 0);
}

/** Rays from around and inside the model: most at a point of its surface, the rest anywhere. */
function seededRays(instances) {
  const random = seededRandom(1);
  const pick = (count) => Math.floor(random() * count);
  const targets = range(RAY_COUNT).map(() => {
    const { triangles, transform } = instances[pick(instances.length)];
    const [at, weights] = [9 * pick(triangles.length / 9), range(3).map(random)];
    const sum = weights[0] + weights[1] + weights[2];
    const point = range(3).map((axis) => weights.reduce((x, w, k) => x + (w / sum) * triangles[at + 3 * k + axis], 0));
    return transformPoint(transform, point);
  });
  const size = Math.max(...targets.map((point) => Math.hypot(...point.map((x, axis) => x - targets[0][axis]))));
  const rays = targets.flatMap((target, i) => {
    const origin = targets[pick(RAY_COUNT)].map((x) => x + (random() - 0.5) * size * (i % 2 ? 3 : 0.2));
    const direction = target.map((x, axis) => (i % 5 ? x - origin[axis] : random() - 0.5));
    return ray(origin, direction, 0, Infinity);
  });
  return new Float32Array(rays);
}

itForEachModel(it, "both back ends make valid trees that agree with brute force", async (name) => {
  const instances = await readInstances(name);
  const rays = seededRays(instances);
  const expected = bruteForce(instances, rays);
  expect(expected.filter((hits) => hits[0]?.isCertain).length).toBeGreaterThan(RAY_COUNT / 2);
  for (const rig of rigs) {
    const meshes = [...new Set(instances.map(({ mesh }) => mesh))];
    const blases = meshes.map(({ positions, indices }) => rig.blas(rig.triangles(positions, { indices })));
    const tlas = rig.tlas(instances.map(({ mesh, transform }) => ({ transform, blas: blases[meshes.indexOf(mesh)] })));
    const faults = disagreements(expected, await rig.trace(tlas, rays));
    expect({ backend: rig.backend, faults }).toEqual({ backend: rig.backend, faults: [] });
    for (const structure of [tlas, ...blases]) {
      await rig.validate(structure);
      structure.dispose();
    }
  }
});
