import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { PassPostProcess } from "@babylonjs/core/PostProcesses/passPostProcess.js";
import { SSAO2RenderingPipeline } from "@babylonjs/core/PostProcesses/RenderPipeline/Pipelines/ssao2RenderingPipeline.js";
import "@babylonjs/core/PostProcesses/RenderPipeline/postProcessRenderPipelineManagerSceneComponent.js";
import "@babylonjs/core/Rendering/geometryBufferRendererSceneComponent.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { RayTracedAmbientOcclusion } from "babylon-raytracing";
import { createCourtyard } from "../scenes/courtyard.js";
import { createDaylight } from "../scenes/daylight.js";
import { createOrbitCamera } from "../shell/camera.js";
import { showChoice } from "../shell/choice.js";
import { choiceParameter } from "../shell/parameters.js";

const RADIUS = 2;

export async function start(scene: Scene): Promise<void> {
  const camera = createOrbitCamera(scene, new Vector3(5, 6, -13), 1.2);
  // An overcast day: the sky is the only light.
  createDaylight(scene).getLight().dispose();
  scene.environmentIntensity = 2;
  createCourtyard(scene);
  scene.enableRayTracing({ backend: choiceParameter("backend", ["gpu", "cpu"]) });
  const occlusion = new RayTracedAmbientOcclusion(scene, { radius: RADIUS });

  // SSAO2 logs errors if its first pass, a copy, compiles after its second. This compiles the copy ahead.
  new PassPostProcess("copy", 1, null, undefined, scene.getEngine());
  let ssao: SSAO2RenderingPipeline | null = null;
  showChoice("Occlusion", { "Ray traced": "rays", SSAO: "screen", None: "none" }, (kind) => {
    occlusion.isEnabled = kind === "rays";
    ssao?.dispose(true);
    ssao = kind === "screen" ? new SSAO2RenderingPipeline("ssao", scene, 1, [camera], true) : null;
    if (ssao) Object.assign(ssao, { radius: RADIUS / 2, samples: 16, textureSamples: 4 });
  });
}
