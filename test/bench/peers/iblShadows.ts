// Babylon's own shadows of an environment, which trace a grid of voxels.
import { Tools } from "@babylonjs/core/Misc/tools.js";
import "@babylonjs/core/PostProcesses/RenderPipeline/postProcessRenderPipelineManagerSceneComponent.js";
import { IblShadowsRenderPipeline } from "@babylonjs/core/Rendering/IBLShadows/iblShadowsRenderPipeline.js";
import { PNG } from "pngjs";
import { drawFrame } from "../../effects/lightingRig.js";

/** For `withEngine`. It stores to an r8unorm texture, filters and blends floats, and has a G-buffer of 40 bytes a pixel. */
export const IBL_ENGINE = {
  features: ["texture-formats-tier1", "float32-filterable", "float32-blendable"],
  setMaximumLimits: true,
};

const NOISE_SIDE = 256;
const MAX_WAIT_MS = 120_000;

/** Stands in for the blue noise that it downloads: three dither masks of Roberts' R2 and R3 sequences. */
function noiseUrl() {
  const steps = [
    [0.7548777, 0.5698403],
    [0.6710436, 0.8191725],
    [0.5497005, 0.7548777],
  ];
  const data = Buffer.alloc(4 * NOISE_SIDE ** 2, 255);
  for (let i = 0; i < NOISE_SIDE ** 2; i++)
    steps.forEach(([x, y], k) => (data[4 * i + k] = 256 * ((x * (i % NOISE_SIDE) + y * (i >> 8)) % 1)));
  return `data:image/png;base64,${PNG.sync.write({ width: NOISE_SIDE, height: NOISE_SIDE, data }).toString("base64")}`;
}

async function drawUntil(scene, isDone) {
  for (const end = performance.now() + MAX_WAIT_MS; !isDone(); await new Promise((next) => setTimeout(next, 1))) {
    if (performance.now() > end) throw new Error("IblShadowsRenderPipeline never got ready");
    drawFrame(scene);
    await scene.getEngine()._device.queue.onSubmittedWorkDone();
  }
}

/** By default with the finest grid that it allows. Its G-buffer stays in the scene, so dispose the scene after it. */
export function addIblShadows(scene, resolutionExp = 8) {
  const { GetAssetUrl } = Tools;
  Tools.GetAssetUrl = noiseUrl;
  const pipeline = new IblShadowsRenderPipeline("peer", scene, {
    resolutionExp,
    shadowOpacity: 1,
    shadowRemanence: 0.9,
  });
  Tools.GetAssetUrl = GetAssetUrl;
  pipeline.addShadowReceivingMaterial();
  async function voxelize(casters) {
    let hasVoxels = false;
    pipeline.clearShadowCastingMeshes();
    pipeline.addShadowCastingMesh(casters);
    pipeline.onVoxelizationCompleteObservable.addOnce(() => (hasVoxels = true));
    pipeline.updateSceneBounds();
    pipeline.updateVoxelization();
    await drawUntil(scene, () => hasVoxels && pipeline.isReady() && scene.isReady());
  }
  return { pipeline, voxelize };
}

/** What is tried of it: each is a set of its properties. */
export const IBL_SETTINGS = [
  { coloredShadows: false, ssShadowOpacity: 1, sampleDirections: 2 },
  { coloredShadows: true, ssShadowOpacity: 1, sampleDirections: 2 },
  { coloredShadows: false, ssShadowOpacity: 0, sampleDirections: 2 },
  { coloredShadows: false, ssShadowOpacity: 1, sampleDirections: 6 },
];
