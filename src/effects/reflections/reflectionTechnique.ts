import type { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.pure.js";
import { planGrid, type Grid } from "../../render/gbuffer/grid.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import { Technique } from "../../render/frame/technique.js";
import type { View } from "../../render/gbuffer/view.js";
import gather from "../../render/shading/gather.wgsl";
import integrator from "../../render/shading/integrator.wgsl";
import { RayTracedGlobalIllumination } from "../illumination/globalIllumination.js";
import type { IlluminationPasses } from "../illumination/illuminationPasses.js";
import { IlluminationTechnique } from "../illumination/illuminationTechnique.js";
import { probesInCompute } from "../illumination/probeSource.js";
import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import { Denoiser } from "../../render/denoise/denoiser.js";
import { ScreenKernel, surfaceCode } from "../../render/backend/webgpu/screenKernel.js";
import { ViewResources } from "../../render/gbuffer/viewResources.js";
import type { WebGpuBackend } from "../../render/backend/webgpu/webGpuBackend.js";
import gatherSpecular from "./gatherSpecular.wgsl";
import type { RayTracedReflections } from "./reflections.js";
import skyAmbient from "./skyAmbient.wgsl";

const RAYS_PER_PIXEL = 2;
/** Of the budget. Mirrors need every pixel, while a blurred reflection does with one in four. */
const MIRROR_SHARE = 0.8;

/** A scene's reflections. What they show is lit by the probes, if it has global illumination. */
export class ReflectionTechnique extends Technique<RayTracedReflections> {
  readonly layerCount = 1;
  private readonly backend: WebGpuBackend;
  private readonly kernels: Record<"sky" | "probes", ScreenKernel>;
  private readonly releaseShading: () => void;
  private version: number = -1;
  private hasChanged: boolean = true;
  private illumination: IlluminationTechnique | undefined;

  constructor(runner: EffectRunner) {
    super(runner);
    const backend = (this.backend = runner.backend as WebGpuBackend);
    const kernel = (ambient: string): ScreenKernel =>
      new ScreenKernel(
        backend,
        "reflections",
        () =>
          `const IS_SPECULAR = true;${backend.binding.shadingCode}${ambient}${surfaceCode}${integrator}${gather}${gatherSpecular}`,
      );
    this.kernels = { sky: kernel(skyAmbient), probes: kernel(probesInCompute) };
    this.releaseShading = backend.binding.retainShading();
  }

  prepareAsync(): Promise<unknown> {
    const hasProbes = [...this.runner.effects].some(
      (effect) => effect.isEnabled && effect instanceof RayTracedGlobalIllumination,
    );
    return Promise.all([
      this.kernels[hasProbes ? "probes" : "sky"].prepareAsync(),
      Denoiser.prepareAsync(this.backend),
    ]);
  }

  materialCode({ isOnScreen, family, material }: MaterialTarget): MaterialCode | null {
    if (!isOnScreen || family === "background" || family === "custom") return null;
    const { reflectionTexture } = material as StandardMaterial;
    // A MirrorTexture is already a true reflection. A standard material reflects only if it has something to reflect.
    if (reflectionTexture ? reflectionTexture.isRenderTarget && !reflectionTexture.isCube : family === "standard")
      return null;
    return { readsSignals: true, radiance: `rtSignal(${this.firstLayer}, vec4(0.0, 0.0, 0.0, 1.0))` };
  }

  override beginFrame(): void {
    const { version } = this.backend.tables;
    this.hasChanged = version !== this.version;
    this.version = version;
    const illumination = this.runner.active.find((other) => other instanceof IlluminationTechnique);
    // The history was lit another way.
    if (illumination !== this.illumination) this.runner.views.release(this);
    this.illumination = illumination;
  }

  override render(view: View): void {
    const { rayBudget, intensity } = this.effects[0];
    const { illumination } = this;
    const probes = (illumination?.tracer as IlluminationPasses | undefined)?.resources;
    const trace = ({ stride, width, height }: Grid, output: object, isSharp: boolean): void => {
      const resources = { ...probes, gather: Float32Array.of(stride, +isSharp, intensity, 0), output };
      this.kernels[probes ? "probes" : "sky"].dispatch(view, resources, Math.ceil(width / 8), Math.ceil(height / 8));
    };
    const cells = rayBudget / RAYS_PER_PIXEL;
    const grid = planGrid(view, cells * (1 - MIRROR_SHARE));
    const denoiser = view.keep(this, () => new Denoiser(this.backend, view));
    trace(grid, denoiser.input(grid), false);
    // History follows the surface, while a reflection slides over it as the camera moves.
    const isMoving = !view.pose.equals(view.previousPose);
    const hasChanged = this.hasChanged || isMoving || illumination?.history.hasChanged === true;
    denoiser.resolve(grid, this.firstLayer, { kind: "reflection", hasChanged, iterations: 3, noise: 2, intensity });
    trace(
      planGrid(view, cells * MIRROR_SHARE),
      ViewResources.of(this.backend, view).signalLayer(this.firstLayer),
      true,
    );
  }

  override dispose(): void {
    this.releaseShading();
  }
}
