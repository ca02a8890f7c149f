import type { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { ImageProcessingConfiguration } from "@babylonjs/core/Materials/imageProcessingConfiguration.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import "@babylonjs/core/Rendering/geometryBufferRendererSceneComponent.js";
import { GIRSM } from "@babylonjs/core/Rendering/GlobalIllumination/giRSM.js";
import { GIRSMManager } from "@babylonjs/core/Rendering/GlobalIllumination/giRSMManager.js";
import { ReflectiveShadowMap } from "@babylonjs/core/Rendering/reflectiveShadowMap.js";
import type { Scene } from "@babylonjs/core/scene.js";
import {
  PathTracer,
  RayTracedGlobalIllumination,
  RayTracedReflections,
  RayTracedShadowGenerator,
} from "babylon-raytracing";
import { createInterior } from "../scenes/interior.js";
import { createOrbitCamera } from "../shell/camera.js";
import { showChoice } from "../shell/choice.js";
import { showFigure } from "../shell/page.js";
import { choiceParameter, countParameter } from "../shell/parameters.js";

const MODES = {
  Probes: "probes",
  "Per pixel": "perPixel",
  "Path tracer": "paths",
  GIRSM: "map",
  None: "none",
} as const;
const WEBGL_MODES = { Probes: "probes", GIRSM: "map", None: "none" } as const;

/** Babylon's own global illumination, off until the returned function is called with true. */
function createReflectiveShadowMap(scene: Scene, sun: DirectionalLight): (isOn: boolean) => void {
  const engine = scene.getEngine();
  const size = (): { width: number; height: number } => ({
    width: engine.getRenderWidth(true),
    height: engine.getRenderHeight(true),
  });
  Object.assign(sun, { autoUpdateExtends: false, shadowMinZ: 1, shadowMaxZ: 24 });
  Object.assign(sun, { orthoLeft: -7, orthoRight: 7, orthoTop: 7, orthoBottom: -7 });
  const map = new ReflectiveShadowMap(scene, sun);
  map.forceUpdateLightParameters = true;
  map.addMesh();
  map.enable = false;
  const manager = new GIRSMManager(scene, size());
  manager.addGIRSM(Object.assign(new GIRSM(map), { radius: 0.3, intensity: 0.05 }));
  manager.addMaterial();
  engine.onResizeObservable.add(() => manager.setOutputDimensions(size()));
  return (isOn) => (map.enable = manager.enable = isOn);
}

export async function start(scene: Scene): Promise<void> {
  const camera = createOrbitCamera(scene, new Vector3(0.9, 1.7, -3.2), 1.1);
  Object.assign(camera, { fov: 1.05, upperRadiusLimit: camera.radius, lowerBetaLimit: 1.05 });
  scene.imageProcessingConfiguration.toneMappingEnabled = true;
  scene.imageProcessingConfiguration.toneMappingType = ImageProcessingConfiguration.TONEMAPPING_KHR_PBR_NEUTRAL;
  scene.enableRayTracing({ backend: choiceParameter("backend", ["gpu", "cpu"]) });
  const { sun, pose } = createInterior(scene);
  const setMap = createReflectiveShadowMap(scene, sun);
  const shadows = new RayTracedShadowGenerator(sun);
  const illumination = new RayTracedGlobalIllumination(scene, {
    probeSpacing: countParameter("spacing", 0, 10) || null,
  });
  const { isWebGPU } = scene.getEngine();
  const reflections = isWebGPU ? new RayTracedReflections(scene) : null;
  const tracer = isWebGPU ? new PathTracer(scene) : null;
  for (const effect of [illumination, reflections, tracer]) {
    if (effect) effect.rayBudget = countParameter("rays", effect.rayBudget, 1e8);
  }

  let isMoving = true;
  let wantsReflections = true;
  let seconds = 0;
  const showReflections = (): void => {
    if (reflections) reflections.isEnabled = wantsReflections && illumination.isEnabled;
  };
  showChoice<(typeof MODES)[keyof typeof MODES]>("Bounced light", isWebGPU ? MODES : WEBGL_MODES, (mode) => {
    illumination.isEnabled = mode === "probes" || mode === "perPixel";
    illumination.quality = mode === "perPixel" ? mode : "probes";
    if (tracer) tracer.isEnabled = mode === "paths";
    shadows.isEnabled = mode !== "paths";
    setMap(mode === "map");
    showReflections();
    showFigure("Shaders", "compiling");
    void scene.whenReadyAsync().then(() => showFigure("Shaders", "ready"));
  });
  if (reflections) {
    showChoice("Reflections", { "Ray traced": true, Off: false }, (isOn) => {
      wantsReflections = isOn;
      showReflections();
    });
  }
  showChoice("Time", { Runs: true, Stands: false }, (runs) => (isMoving = runs));
  scene.onBeforeRenderObservable.add(() => {
    // The path tracer would start afresh in every frame.
    if (isMoving && !tracer?.isEnabled) pose((seconds += Math.min(scene.getEngine().getDeltaTime() / 1000, 0.05)));
    if (tracer) showFigure("Samples", tracer.isEnabled ? String(tracer.sampleCount) : "–");
  });
}
