import { AddParser, GetParser } from "@babylonjs/core/Loading/Plugins/babylonFileParser.function.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Scene } from "@babylonjs/core/scene.pure.js";
import { loadSettings } from "./runtime/loadOptions.js";
import { COMPONENT_NAME, EnableRayTracing, type RayTracing, type RayTracingOptions } from "./runtime/rayTracing.js";
import { hookPicksForGood } from "./picking/scenePicks.js";

export { setWorkerUrl as SetRayTracingWorkerUrl, type WorkerUrl } from "./device/cpu/workerUrl.js";
export { AppliedLighting, ApplyBakedLightingAsync } from "./baked/index.js";
export { BakedLighting, type LightmapCoordinates } from "./baked/bakedLighting.js";
export type { LightmapOptions } from "./baked/lightmapFiles.js";
export { RayFlags } from "./dxr/enums.js";
export { CapacityError } from "./dxr/errors.js";
export { Hits } from "./dxr/hits.js";
export { GetRayTracedEffects, RayTracedEffect, type EffectName } from "./render/frame/effect.js";
export { FrameGraphRayTracingTask } from "./render/frame/frameGraphTask.js";
export { BindRayTracedShadows } from "./render/composite/customMaterials.js";
export * from "./effects/index.js";
export { BakeLightingAsync } from "./bake/bakeLighting.js";
export type { BakeOptions } from "./bake/bakeOptions.js";
export { RegisterRayTracingLoader } from "./effects/settings/load.js";
export { RayTracedShadowBlock } from "./effects/shadows/shadowBlock.js";
export { BindRayQuery, type RayQuerySource } from "./babylon/rayQueryBinding.js";
export type { BoxViewOptions } from "./runtime/debug/boxView.js";
export type { SceneDescs } from "./runtime/debug/descs.js";
export type { HeatMap, HeatMapOptions } from "./runtime/debug/heatMap.js";
export type { CastOptions } from "./queries/query.js";
export { EnableRayTracedPicking, RayTracedPicking } from "./runtime/rayTracedPicking.js";
export {
  EnableRayTracing,
  RayTracing,
  type BatchOptions,
  type DebugView,
  type RayTracingOptions,
  type ReadyOptions,
} from "./runtime/rayTracing.js";
export type { PickingReadyOptions } from "./runtime/readiness.js";
export type { ClipOptions, QueryOptions } from "./queries/queryOptions.js";
export type { QueryScene } from "./queries/queryScene.js";
export type { SceneHits } from "./queries/sceneHits.js";
export type { ClosestPointOptions } from "./queries/closestPoint.js";
export type { SpatialOptions } from "./queries/sceneWalk.js";
export type { RayTracingStatistics, UnsupportedMesh } from "./runtime/statistics.js";
export type { Clash, ClashPart } from "./queries/clashes/clashTest.js";
export {
  FindClashes,
  FindClashesAsync,
  type AsyncClashOptions,
  type ClashOptions,
} from "./queries/clashes/findClashes.js";
export { DistanceBetweenMeshes, type MeshDistance, type MeshDistanceOptions } from "./queries/distance/meshDistance.js";
export { FindEnclosingMeshes, IsInsideMesh, type EnclosingMesh } from "./queries/inside.js";
export { MeshesOverlap, OverlapsMesh, type MeshOverlapOptions, type MeshPairOptions } from "./queries/meshOverlaps.js";
export {
  OverlapsBox,
  OverlapsCapsule,
  OverlapsSphere,
  type BoxOverlapOptions,
  type OverlapOptions,
} from "./queries/overlaps.js";
export {
  SelectInFrustum,
  SelectInLasso,
  SelectInRectangle,
  type SelectionOptions,
} from "./queries/selection/select.js";
export {
  SnapToEdge,
  SnapToVertex,
  type EdgeSnapOptions,
  type SnapInfo,
  type SnapOptions,
} from "./queries/snapping/snap.js";
export type { SelectedMesh } from "./queries/selection/selectionWalk.js";
export { FindSections, type MeshSection, type SectionLoop, type SectionOptions } from "./queries/section/sections.js";
export {
  CreateSectionCaps,
  CreateSectionCapVertexData,
  type CapMeshOptions,
  type CapOptions,
} from "./queries/section/caps.js";
export type { SceneTriangle } from "./queries/sceneTriangle.js";
export { DeepestContact, SweepCapsule, SweepSphere, type ContactInfo } from "./queries/sweeps.js";
export { TraverseScene, type TraversalCallbacks } from "./queries/traverse.js";
export { CreateRayTracedDecal, type DecalOptions } from "./collisions/decals.js";
export { RayTracedCharacterController, type CharacterOptions } from "./collisions/character/characterController.js";
export type { CharacterScene } from "./collisions/character/placement.js";
export type { BackendChoice } from "./accel/batchBackend.js";
export type { MeshOptions } from "./scene/meshEntry.js";
export type { HitGroup } from "./accel/placement.js";

declare module "@babylonjs/core/scene.pure.js" {
  interface Scene {
    /** Accelerates this scene's picks and opens it to ray queries. A second call returns the same object. */
    enableRayTracing(options?: RayTracingOptions): RayTracing;
  }
}

/** Adds `enableRayTracing` to every scene. The package's main entry point calls this. */
export function RegisterRayTracing(): void {
  Scene.prototype.enableRayTracing = function (options) {
    return EnableRayTracing(this, options);
  };
  hookPicksForGood();
  // The real parser brings every effect with it, which an app that only picks must not pay for.
  if (GetParser(COMPONENT_NAME)) return;
  AddParser(COMPONENT_NAME, ({ rayTracing }, scene, container) =>
    loadSettings(rayTracing, scene, container, () =>
      Logger.Warn("The file has ray-traced effects: call RegisterRayTracingLoader() to restore them."),
    ),
  );
}
