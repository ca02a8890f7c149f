import { StorageBuffer } from "@babylonjs/core/Buffers/storageBuffer.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { BindRayQuery, type RayTracing } from "babylon-raytracing";
import { showFigure } from "../shell/page.js";
import pathTrace from "./pathTrace.wgsl?raw";
import { SAMPLE_LIMIT, surfaceOf, type SceneView } from "./sceneView.js";
import { TracedLayer } from "./tracedLayer.js";

const MAX_SAMPLES_PER_FRAME = 16;
const SMOOTH_FRAME_MS = 20;

/** Path-traces the scene's TLAS in a compute shader. */
export function createSceneView(scene: Scene, rt: RayTracing): SceneView {
  const engine = scene.getEngine() as WebGPUEngine;
  const layer = new TracedLayer(scene, pathTrace, ["surfaces"]);
  BindRayQuery(layer.shader, rt);

  let hitGroups: RayTracing["hitGroups"] | undefined;
  let surfaces: StorageBuffer | undefined;
  const updateSurfaces = (): void => {
    if (hitGroups === rt.hitGroups) return;
    hitGroups = rt.hitGroups;
    const table = Array.from(hitGroups, (group) => surfaceOf(group?.subMesh.getMaterial()));
    surfaces?.dispose();
    surfaces = new StorageBuffer(engine, table.length * 16);
    surfaces.update(
      new Float32Array(table.flatMap(({ color, metalRoughness }) => [...color.asArray(), metalRoughness])),
    );
    layer.shader.setStorageBuffer("surfaces", surfaces);
  };

  let version = rt.version;
  let samplesPerFrame = 1;
  scene.onBeforeRenderObservable.add(() => {
    updateSurfaces();
    if (version !== rt.version) layer.samples = 0;
    version = rt.version;
    layer.trace(Math.floor(samplesPerFrame), SAMPLE_LIMIT);
    showFigure("Samples", String(layer.samples));
    // Frames with no tracing say nothing about how much more the GPU can take.
    if (layer.samples >= SAMPLE_LIMIT) return;
    const step = engine.getDeltaTime() < SMOOTH_FRAME_MS ? 0.1 : -samplesPerFrame / 2;
    samplesPerFrame = Math.min(Math.max(samplesPerFrame + step, 1), MAX_SAMPLES_PER_FRAME);
  });
  return {
    restart(left = layer.left) {
      layer.left = left;
      layer.samples = 0;
    },
  };
}
