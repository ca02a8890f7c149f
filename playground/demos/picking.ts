import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Scene } from "@babylonjs/core/scene.js";
import "babylon-raytracing";
import { createCourtyard } from "../scenes/courtyard.js";
import { createDaylight } from "../scenes/daylight.js";
import { exhibit } from "../scenes/exhibit.js";
import { createOrbitCamera } from "../shell/camera.js";
import { createDivider } from "../shell/divider.js";
import { acceptModels } from "../shell/modelDrop.js";
import { showFigure } from "../shell/page.js";
import { createPickMarker } from "../shell/pickMarker.js";

/** Browsers round their clocks to 0.1 ms or more, so one pick is too quick to time. */
const PICKS_TIMED = 100;

export async function start(scene: Scene): Promise<void> {
  createOrbitCamera(scene, new Vector3(2.5, 5.8, -14.5), 1.6);
  const shadowMap = createDaylight(scene).getShadowMap()!;
  const rt = scene.enableRayTracing();
  // On an empty scene this only compiles the GPU's kernels, which the build time should leave out.
  await rt.whenReadyAsync({ batches: true });
  let shown: { dispose(): void } = createCourtyard(scene);

  const prepareAsync = async (): Promise<void> => {
    shadowMap.renderList = scene.meshes.filter((mesh) => mesh.name !== "Ground");
    shadowMap.refreshRate = 0;
    await rt.whenReadyAsync({ batches: true, picking: false });
    const { triangleCount, buildTimeMs } = rt.getStatistics();
    showFigure("Back end", rt.backend.toUpperCase());
    showFigure("Triangles", triangleCount.toLocaleString("en"));
    showFigure("Build time", `${buildTimeMs.toFixed(1)} ms`);
    await rt.whenReadyAsync();
  };
  await prepareAsync();

  const { createSceneView } = await (rt.backend === "gpu"
    ? import("../tracing/gpuSceneView.js")
    : import("../tracing/cpuSceneView.js"));
  const view = createSceneView(scene, rt);
  createDivider(view.restart);

  const mark = createPickMarker(scene);
  scene.onPointerMove = () => {
    const start = performance.now();
    for (let i = 1; i < PICKS_TIMED; i++) scene.pick(scene.pointerX, scene.pointerY);
    const pick = scene.pick(scene.pointerX, scene.pointerY);
    const microseconds = ((performance.now() - start) * 1000) / PICKS_TIMED;
    const copy = pick.thinInstanceIndex >= 0 ? ` ${pick.thinInstanceIndex}` : "";
    showFigure("Picked", pick.pickedMesh ? pick.pickedMesh.name + copy : "nothing");
    showFigure("Pick time", `${microseconds.toFixed(0)} µs`);
    mark(pick);
  };

  acceptModels(scene, async (model) => {
    shown.dispose();
    shown = exhibit(model);
    await prepareAsync();
    view.restart();
  });
}
