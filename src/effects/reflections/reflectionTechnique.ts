import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import { Technique } from "../../render/frame/technique.js";
import { TRACE_COST, type View } from "../../render/gbuffer/view.js";
import { RayTracedGlobalIllumination } from "../illumination/globalIllumination.js";
import { IlluminationTechnique } from "../illumination/illuminationTechnique.js";
import probeAmbient from "../illumination/probeAmbient.wgsl";
import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import { Denoiser, STILL_SAMPLES } from "../../render/denoise/denoiser.js";
import { createLayeredKernel } from "../../render/shading/layeredKernel.js";
import gatherSpecular from "./gatherSpecular.wgsl";
import type { RayTracedReflections } from "./reflections.js";
import skyAmbient from "./skyAmbient.wgsl";

const RAYS_PER_PIXEL = 2;
/** Of the budget. Mirrors need every pixel, while a blurred reflection does with one in four. */
const MIRROR_SHARE = 0.8;

/** A scene's reflections. What they show is lit by the probes, if it has global illumination. */
export class ReflectionTechnique extends Technique<RayTracedReflections> {
  readonly layerCount = 1;
  override readonly shadesHits = true;
  private readonly traced = this.runner.traced;
  private readonly kernels = {
    sky: createLayeredKernel(this.traced, "reflections", gatherSpecular, skyAmbient),
    probes: createLayeredKernel(this.traced, "reflections", gatherSpecular, probeAmbient),
  };
  private version: number = -1;
  private hasChanged: boolean = true;
  private illumination: IlluminationTechnique | undefined;

  /** For rough surfaces, and for mirrors. */
  override get cellBudgets(): number[] {
    return [1 - MIRROR_SHARE, MIRROR_SHARE].map((share) => (share * this.effects[0].rayBudget) / RAYS_PER_PIXEL);
  }

  override get stillSamples(): number {
    return STILL_SAMPLES;
  }

  prepareAsync(): Promise<unknown> {
    const hasProbes = [...this.runner.effects].some(
      (effect) => effect.isEnabled && effect instanceof RayTracedGlobalIllumination,
    );
    return Promise.all([this.kernels[hasProbes ? "probes" : "sky"].prepareAsync(), Denoiser.prepareAsync(this.runner)]);
  }

  materialCode({ isOnScreen, family, material }: MaterialTarget): MaterialCode | null {
    if (!isOnScreen || family === "catcher" || family === "custom" || family === "lit") return null;
    const { reflectionTexture } = material as StandardMaterial;
    // A MirrorTexture is already a true reflection. A standard material reflects only if it has something to reflect.
    if (reflectionTexture ? reflectionTexture.isRenderTarget && !reflectionTexture.isCube : family === "standard")
      return null;
    return { readsSignals: true, radiance: `rtSignal(${this.firstLayer}, vec4(0.0, 0.0, 0.0, 1.0))` };
  }

  override beginFrame(): void {
    const { version } = this.traced.tables;
    this.hasChanged = version !== this.version;
    this.version = version;
    const illumination = this.runner.active.find((other) => other instanceof IlluminationTechnique);
    // The history was lit another way.
    if (illumination !== this.illumination) this.runner.views.release(this);
    this.illumination = illumination;
  }

  override render(view: View): void {
    const { intensity } = this.effects[0];
    const { illumination } = this;
    const probes = illumination?.probes.resources;
    const [grid, mirrorGrid] = this.cellBudgets.map((budget) => view.grid(budget));
    const denoiser = view.keep(this, () => new Denoiser(this.runner, view));
    const firstRoughRow = 8 * Math.ceil(mirrorGrid.height / 8);
    const gather = { stride: grid.stride, mirrorStride: mirrorGrid.stride, firstRoughRow, intensity };
    const own = { gather, output: denoiser.input(grid), mirrors: view.signalLayer(this.firstLayer) };
    const both = { width: mirrorGrid.width, height: firstRoughRow + grid.height };
    view.dispatch(this.kernels[probes ? "probes" : "sky"], { ...probes, ...own }, both, { cost: 4 * TRACE_COST });
    // History follows the surface, while a reflection slides over it as the camera moves.
    const isMoving = !view.pose.equals(view.previousPose);
    const hasChanged = this.hasChanged || isMoving || illumination?.history.hasChanged === true;
    const filter = { hasChanged, iterations: 3, noise: 2, intensity, mirrorStride: mirrorGrid.stride };
    denoiser.resolve(grid, this.firstLayer, { kind: "reflection", ...filter });
  }
}
