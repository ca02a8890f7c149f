import { Technique } from "../../render/frame/technique.js";
import { TRACE_COST, type View } from "../../render/gbuffer/view.js";
import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import { Denoiser, STILL_SAMPLES } from "../../render/denoise/denoiser.js";
import { OCCLUSION_RADIUS_SHARE, type RayTracedAmbientOcclusion } from "./ambientOcclusion.js";
import traceOcclusion from "./traceOcclusion.wgsl";

/** A scene's ambient occlusion: its radius, its passes, and what materials read. */
export class OcclusionTechnique extends Technique<RayTracedAmbientOcclusion> {
  readonly layerCount = 1;
  override readonly readsMaterials = false;
  private readonly kernel = this.runner.traced.createKernel("occlusion", traceOcclusion);
  private radius: number = 0;
  private version: number = -1;
  private hasChanged: boolean = true;
  private fitted: { hitGroups: unknown; radius: number } | null = null;

  override get cellBudgets(): number[] {
    return [this.effects[0].rayBudget / this.effects[0].samples];
  }

  override get stillSamples(): number {
    return STILL_SAMPLES;
  }

  prepareAsync(): Promise<unknown> {
    return Promise.all([this.kernel.prepareAsync(), Denoiser.prepareAsync(this.runner)]);
  }

  materialCode({ isOnScreen }: MaterialTarget): MaterialCode | null {
    if (!isOnScreen) return null;
    return { readsSignals: true, occlusion: `rtSignal(${this.firstLayer}, vec4(1.0)).x` };
  }

  override beginFrame(): void {
    const { geometryVersion } = this.runner.traced.tables;
    const radius = this.effects[0].radius ?? this.fitRadius();
    this.hasChanged = geometryVersion !== this.version || radius !== this.radius;
    this.version = geometryVersion;
    this.radius = radius;
  }

  override render(view: View): void {
    const { samples, strength } = this.effects[0];
    const grid = view.grid(this.cellBudgets[0]);
    const denoiser = view.keep(this, () => new Denoiser(this.runner, view));
    const occlusion = { radius: this.radius, samples, stride: grid.stride };
    view.dispatch(this.kernel, { occlusion, output: denoiser.input(grid) }, grid, { cost: samples * TRACE_COST });
    denoiser.resolve(grid, this.firstLayer, {
      kind: "visibility",
      hasChanged: this.hasChanged,
      iterations: 3,
      noise: 1 / samples,
      darkest: [1 - strength, 0, 0, 0],
    });
  }

  /** It is measured again only when meshes come or go, and kept unless far off, so that shading does not pulse. */
  private fitRadius(): number {
    const { tables } = this.runner.traced;
    const { hitGroups } = tables.groups;
    if (hitGroups !== this.fitted?.hitGroups) {
      const { bounds } = tables;
      const sides = [0, 1, 2].map((axis) => Math.max(0, bounds[axis + 3] - bounds[axis]));
      const wanted = OCCLUSION_RADIUS_SHARE * Math.hypot(...sides);
      const old = this.fitted?.radius ?? 0;
      this.fitted = { hitGroups, radius: wanted > old / 2 && wanted < old * 2 ? old : wanted };
    }
    return this.fitted.radius;
  }
}
