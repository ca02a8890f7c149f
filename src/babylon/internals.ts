import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { ISceneComponent } from "@babylonjs/core/sceneComponent.js";

export function findComponent(scene: Scene, name: string): ISceneComponent | null {
  return scene._getComponent(name);
}

export function addComponent(scene: Scene, component: ISceneComponent): void {
  scene._addComponent(component);
}

export function removeComponent(scene: Scene, component: ISceneComponent): void {
  // New arrays, because the scene may be looping over the old ones.
  const lists = scene as unknown as Record<"_components" | "_transientComponents", ISceneComponent[]>;
  lists._components = lists._components.filter((other) => other !== component);
  lists._transientComponents = lists._transientComponents.filter((other) => other !== component);
}

/** The engine's device, which is another after a loss. Null unless the engine is WebGPU. */
export function gpuDeviceOf(scene: Scene): GPUDevice | null {
  const engine = scene.getEngine();
  return engine.isWebGPU ? (engine as WebGPUEngine)._device : null;
}

export function isContextLost(scene: Scene): boolean {
  return (scene.getEngine() as unknown as { _contextWasLost: boolean })._contextWasLost;
}

/** What `PickingInfo.subMeshId` reports. */
export function subMeshIdOf(subMesh: SubMesh): number {
  return subMesh._id;
}

/** Such a buffer may hold other indices than the CPU's array. */
export function hasUpdatableIndices(geometry: Geometry): boolean {
  return (geometry as unknown as { _indexBufferIsUpdatable: boolean })._indexBufferIsUpdatable;
}

/** A `NullEngine` never calls a raw texture ready, but keeps its array. */
export function hasTexels(texture: BaseTexture): boolean {
  return texture.isReady() || !!texture.getInternalTexture()?._bufferView;
}

/** The texels in upload order, if they can be had at once: the array of a raw texture, or a read on WebGL. */
export function readTexelsNow(
  texture: BaseTexture,
  mayStall: boolean,
): { texels: ArrayBufferView; isFlipped: boolean } | null {
  const internal = texture.getInternalTexture()!;
  if (internal._bufferView) return { texels: internal._bufferView, isFlipped: internal.invertY };
  const engine = internal.getEngine();
  const isCompressed = internal.format > 0xff;
  const texels = mayStall && engine.name === "WebGL" && !isCompressed ? texture._readPixelsSync() : null;
  return texels && { texels, isFlipped: false };
}
