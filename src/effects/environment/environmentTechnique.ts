import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import { Denoiser, STILL_SAMPLES } from "../../render/denoise/denoiser.js";
import { Technique } from "../../render/frame/technique.js";
import { TRACE_COST, type View } from "../../render/gbuffer/view.js";
import { link } from "../../shader/module.js";
import averageBlockers from "./averageBlockers.wgsl";
import { BlockerMap } from "./blockerMap.js";
import type { RayTracedEnvironmentShadows } from "./environmentShadows.js";
import partSamples from "./partSamples.wgsl";
import { SkyPart } from "./skyPart.js";
import traceEnvironment from "./traceEnvironment.wgsl";
import weighEnvironment from "./weighEnvironment.wgsl";

/** One for each part, and one through the specular lobe. */
const RAYS_PER_CELL = 4;
/** Resampled rays are spread less evenly than a light's. */
const FILTER = { kind: "visibility", iterations: 3, randomness: 0.5 } as const;

/**
 * Splits the environment into a bright part, such as a sun or soft boxes, and the rest above and below the horizon.
 * Each gets its own rays and is denoised apart, so a sun's shadow is as clean as a light's, and a floor takes away the
 * ground's colour but not the sky's. Materials are scaled by the share that arrives of all three.
 */
export class EnvironmentTechnique extends Technique<RayTracedEnvironmentShadows> {
  /** The shares that arrive, and the light of what blocks the rest. */
  readonly layerCount = 2;
  override readonly shadesHits = true;
  private readonly backend = this.runner.backend;
  private readonly kernels = {
    sample: this.backend.createKernel("sky samples", link(partSamples)),
    trace: this.runner.traced.createKernel("environment shadows", traceEnvironment),
    average: this.backend.createKernel("blockers' light", link(averageBlockers)),
    weigh: this.backend.createKernel("environment shares", link(weighEnvironment)),
  };
  /** Bright, high and low. */
  private readonly parts = [0, 1, -1].map((side) => new SkyPart(this.backend, side));
  private revision: number = -1;
  private seen: string = "";
  private hasChanged: boolean = true;

  override get cellBudgets(): number[] {
    return [this.effects[0].rayBudget / RAYS_PER_CELL];
  }

  override get stillSamples(): number {
    return STILL_SAMPLES;
  }

  override get state(): string {
    return String(this.isOn);
  }

  private get isOn(): boolean {
    return this.runner.scene.shadowsEnabled && this.runner.traced.tables.sky.level > 0;
  }

  /** Traced reflections show what blocks the sky themselves. */
  private get lightsBlockers(): boolean {
    return !this.runner.has("RayTracedReflections");
  }

  prepareAsync(): Promise<unknown> {
    const kernels = Object.values(this.kernels).map((kernel) => kernel.prepareAsync());
    return Promise.all([...kernels, Denoiser.prepareAsync(this.runner)]);
  }

  materialCode({ isOnScreen, family }: MaterialTarget): MaterialCode | null {
    if (!isOnScreen) return null;
    const reflects = family === "pbr" || family === "openPbr" || family === "standard";
    return {
      readsSignals: true,
      environment: `rtSignal(${this.firstLayer}, vec4(1.0))`,
      blockers: reflects && this.lightsBlockers ? `rtSignal(${this.firstLayer + 1}, vec4(0.0))` : undefined,
    };
  }

  override beginFrame(): void {
    const { tables, skyMap } = this.runner.traced;
    const seen = `${tables.geometryVersion} ${tables.sky.version} ${this.isOn}`;
    this.hasChanged = seen !== this.seen;
    this.seen = seen;
    if (tables.sky.revision === this.revision) return;
    this.revision = tables.sky.revision;
    for (const part of this.parts) part.takeFrom(skyMap, this.kernels.sample);
  }

  override render(view: View): void {
    const { kernels, isOn, lightsBlockers, hasChanged } = this;
    const [bright, high, low] = this.parts;
    const grid = view.grid(this.cellBudgets[0]);
    const { denoiser, blockerMap } = view.keep(this, () => this.createHistory(view));
    const visibility = view.scratch(view.whole).get("visibility");
    let light = { map: visibility, stride: +lightsBlockers };
    if (isOn) {
      const own = {
        brightMap: bright.radiance.view,
        brightIrradiance: bright.irradiance.view,
        brightSamples: bright.samples.view,
        highSamples: high.samples.view,
        lowSamples: low.samples.view,
        output: denoiser.input(grid),
        // The denoiser overwrites it.
        blockers: view.scratch(grid).get("warped"),
      };
      view.dispatch(kernels.trace, { ...own, trace: { stride: grid.stride, lightsBlockers } }, grid, {
        cost: RAYS_PER_CELL * TRACE_COST,
      });
      if (lightsBlockers) {
        light = blockerMap.add(own.blockers, grid, hasChanged);
      }
      denoiser.resolve(grid, visibility, { ...FILTER, hasChanged });
    }
    const maps = { bright: bright.irradiance.view, high: high.irradiance.view, low: low.irradiance.view };
    const weigh = { darkness: isOn ? this.effects[0].darkness : 1, blockerStride: light.stride };
    const outputs = { output: view.signalLayer(this.firstLayer), blockers: view.signalLayer(this.firstLayer + 1) };
    view.dispatch(kernels.weigh, { ...maps, visibility, blockerMap: light.map, weigh, ...outputs }, view);
  }

  override dispose(): void {
    for (const part of this.parts) part.dispose();
  }

  private createHistory(view: View): { denoiser: Denoiser; blockerMap: BlockerMap; dispose(): void } {
    const denoiser = new Denoiser(this.runner, view);
    const blockerMap = new BlockerMap(this.backend, view, this.kernels.average);
    return { denoiser, blockerMap, dispose: () => [denoiser, blockerMap].forEach((part) => part.dispose()) };
  }
}
