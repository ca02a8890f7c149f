import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Scene } from "@babylonjs/core/scene.js";
import { loadModel } from "../../support/models.js";

/** A mesh of triangles as a `ChartSource`, with its instances. */
export function sourceOf(mesh) {
  const read = (kind) => (mesh.isVerticesDataPresent(kind) ? Float32Array.from(mesh.getVerticesData(kind)) : null);
  const positions = read("position");
  return {
    name: mesh.name,
    positions,
    normals: read("normal"),
    indices: Uint32Array.from(mesh.isUnIndexed ? Array(positions.length / 3).keys() : mesh.getIndices()),
    ownUvs: [read("uv2"), read("uv")].filter(Boolean),
    uses: [mesh, ...mesh.instances].map((one) => ({ matrix: [...one.computeWorldMatrix(true).m], isTwoSided: false })),
  };
}

export async function modelSources(name) {
  const engine = new NullEngine();
  const scene = new Scene(engine);
  await loadModel(scene, name);
  const hasTriangles = (mesh) => !mesh.isAnInstance && mesh.getTotalVertices() > 0 && !mesh.material?.fillMode;
  const sources = scene.meshes.filter(hasTriangles).map(sourceOf);
  engine.dispose();
  return sources;
}
