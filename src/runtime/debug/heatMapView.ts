import { Layer } from "@babylonjs/core/Layers/layer.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { RayTracing } from "../rayTracing.js";
import { renderHeatMap, type HeatMapOptions } from "./heatMap.js";

/** Tracing the map again may take this share of the time. */
const TIME_SHARE = 0.25;

/** A heat map over the scene that follows the camera. */
export class HeatMapView {
  private readonly layer: Layer;
  private readonly observer: Observer<Scene>;

  constructor(
    private readonly rt: RayTracing,
    options: HeatMapOptions = {},
  ) {
    const { scene } = rt;
    const { width, height, pixels } = renderHeatMap(rt, options);
    const texture = RawTexture.CreateRGBATexture(pixels, width, height, scene, false, true);
    this.layer = new Layer("ray tracing heat map", null, scene, false);
    this.layer.texture = texture;
    let due = 0;
    this.observer = scene.onBeforeRenderObservable.add(() => {
      const start = performance.now();
      if (start < due || !(options.camera ?? scene.activeCamera)) return;
      texture.update(renderHeatMap(rt, { ...options, width, height }).pixels);
      due = start + (performance.now() - start) / TIME_SHARE;
    });
    rt.dependents.add(this);
  }

  dispose(): void {
    if (!this.rt.dependents.delete(this)) return;
    this.rt.scene.onBeforeRenderObservable.remove(this.observer);
    this.layer.dispose();
  }
}
