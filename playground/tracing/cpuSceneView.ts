import { Layer } from "@babylonjs/core/Layers/layer.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Scene } from "@babylonjs/core/scene.js";
import type { RayTracing } from "babylon-raytracing";
import { createRayMeter, showFigure } from "../shell/page.js";
import { shadeAsync } from "./cpuShading.js";
import { toDisplay } from "./lighting.js";
import { SAMPLE_LIMIT, type SceneView } from "./sceneView.js";

const MAX_WIDTH = 800;
const MAX_SAMPLES = 32;
/** Small enough that shading a strip does not hold up a frame. */
const ROWS_PER_STRIP = 12;

/** Traces the scene through `traceRaysAsync`, a strip at a time. The rasterised picture shows until a strip arrives. */
export function createSceneView(scene: Scene, rt: RayTracing): SceneView {
  const engine = scene.getEngine();
  const camera = scene.activeCamera!;
  const width = Math.min(engine.getRenderWidth(), MAX_WIDTH);
  const height = Math.ceil(width / engine.getAspectRatio(camera));
  const sums = new Float32Array(width * height * 3);
  const pixels = new Uint8Array(width * height * 4);
  const picture = RawTexture.CreateRGBATexture(pixels, width, height, scene, false);
  new Layer("traced", null, scene, false).texture = picture;
  const meter = createRayMeter();

  let pass = { left: 0, samples: 0, row: 0, worldToClip: Matrix.Zero() };
  const restart = (left = pass.left): void => {
    pass = { left, samples: 0, row: 0, worldToClip: camera.getViewMatrix().multiply(camera.getProjectionMatrix()) };
    sums.fill(0);
    picture.update(pixels.fill(0));
  };

  const traceStripAsync = async (): Promise<void> => {
    const started = pass;
    const clipToWorld = Matrix.Invert(pass.worldToClip);
    const eye = camera.globalPosition.clone();
    const places: number[] = [];
    const directions: Vector3[] = [];
    for (let y = pass.row; y < Math.min(pass.row + ROWS_PER_STRIP, height); y++) {
      for (let x = Math.round(pass.left * width); x < width; x++) {
        const screen = new Vector3(((x + Math.random()) / width) * 2 - 1, ((y + Math.random()) / height) * 2 - 1, 0.9);
        places.push(y * width + x);
        directions.push(Vector3.TransformCoordinates(screen, clipToWorld).subtractInPlace(eye).normalize());
      }
    }
    const radiance = await shadeAsync(rt, eye, directions, meter);
    if (pass !== started) return;
    places.forEach((place, i) => {
      for (let channel = 0; channel < 3; channel++) {
        const sum = (sums[place * 3 + channel] += radiance[i * 3 + channel]);
        pixels[place * 4 + channel] = 255 * toDisplay(sum / (pass.samples + 1));
      }
      pixels[place * 4 + 3] = 255;
    });
    picture.update(pixels);
    pass.row += ROWS_PER_STRIP;
    if (pass.row >= height) pass = { ...pass, row: 0, samples: pass.samples + 1 };
  };

  let isTracing = false;
  const traceUntilDoneAsync = async (): Promise<void> => {
    isTracing = true;
    while (pass.samples < Math.min(SAMPLE_LIMIT, MAX_SAMPLES)) {
      await traceStripAsync();
      await new Promise((resolve) => setTimeout(resolve));
    }
    isTracing = false;
  };
  scene.onBeforeDrawPhaseObservable.add(() => {
    if (!pass.worldToClip.equals(scene.getTransformMatrix())) restart();
    if (!isTracing) void traceUntilDoneAsync();
    showFigure("Samples", String(pass.samples));
  });
  return { restart };
}
