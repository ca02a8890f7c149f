import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";

/** Of a mesh's instances, so many stand for all. */
const MAX_SAMPLES = 8;

/** The share of the picture that a mesh's box covers, as if all of it were as far as its centre. */
function coverageOfBox(mesh: AbstractMesh): number {
  const scene = mesh.getScene();
  if (!mesh.isVisible || !mesh.isEnabled() || !mesh.isInFrustum(scene.frustumPlanes)) return 0;
  const { centerWorld: center, extendSizeWorld: half } = mesh.getBoundingInfo().boundingBox;
  const [view, projection] = [scene.getViewMatrix().m, scene.getProjectionMatrix().m];
  const depth = view[2] * center.x + view[6] * center.y + view[10] * center.z + view[14];
  const w = projection[11] * depth + projection[15];
  const faces = Math.abs(view[2]) * half.y * half.z + Math.abs(view[6]) * half.z * half.x;
  const area = faces + Math.abs(view[10]) * half.x * half.y;
  return Math.min((area * Math.abs(projection[0] * projection[5])) / (w * w), 1) || 0;
}

/** Roughly, the pixels of the current target that a mesh and its instances cover. */
export function estimatePixels(mesh: Mesh): number {
  const engine = mesh.getEngine();
  const { instances } = mesh;
  const samples = Math.min(instances.length, MAX_SAMPLES);
  let coverage = coverageOfBox(mesh);
  for (let i = 0; i < samples; i++) {
    coverage += (coverageOfBox(instances[Math.floor((i * instances.length) / samples)]) * instances.length) / samples;
  }
  const { width, height } = engine.currentViewport ?? { width: 1, height: 1 };
  return coverage * width * engine.getRenderWidth() * height * engine.getRenderHeight();
}
