import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import { Denoiser, STILL_SAMPLES } from "../../render/denoise/denoiser.js";
import { Technique } from "../../render/frame/technique.js";
import { groupsOver } from "../../render/gbuffer/grid.js";
import { TRACE_COST, type View } from "../../render/gbuffer/view.js";
import { SkyImages } from "../../render/scene/skyMap.js";
import { link } from "../../shader/module.js";
import brightSamples from "./brightSamples.wgsl";
import brightSky from "./brightSky.wgsl";
import type { RayTracedEnvironmentShadows } from "./environmentShadows.js";
import traceEnvironment from "./traceEnvironment.wgsl";
import weighEnvironment from "./weighEnvironment.wgsl";

/** Toward the bright part, toward the rest, and through the specular lobe. */
const RAYS_PER_CELL = 3;
const SAMPLES = { width: 64, height: 64, format: "rgba16float" } as const;

/**
 * Splits the environment into a bright part, such as a sun or soft boxes, and the rest. Each gets its own rays and is
 * denoised apart, so a sun's shadow is as clean as a light's. Materials are scaled by the share that arrives of both.
 */
export class EnvironmentTechnique extends Technique<RayTracedEnvironmentShadows> {
  readonly layerCount = 1;
  override readonly shadesHits = true;
  private readonly backend = this.runner.backend;
  private readonly kernels = {
    sample: this.backend.createKernel("bright samples", link(brightSamples)),
    trace: this.runner.traced.createKernel("environment shadows", traceEnvironment),
    weigh: this.backend.createKernel("environment shares", link(weighEnvironment)),
  };
  private readonly bright = new SkyImages(this.backend);
  private readonly samples = this.backend.createImage("bright samples", SAMPLES);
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

  prepareAsync(): Promise<unknown> {
    const kernels = Object.values(this.kernels).map((kernel) => kernel.prepareAsync());
    return Promise.all([...kernels, Denoiser.prepareAsync(this.runner)]);
  }

  materialCode({ isOnScreen }: MaterialTarget): MaterialCode | null {
    return isOnScreen ? { readsSignals: true, environment: `rtSignal(${this.firstLayer}, vec4(1.0))` } : null;
  }

  override beginFrame(): void {
    const { tables, skyMap } = this.runner.traced;
    const seen = `${tables.geometryVersion} ${tables.sky.version} ${this.isOn}`;
    this.hasChanged = seen !== this.seen;
    this.seen = seen;
    if (tables.sky.revision === this.revision) return;
    this.revision = tables.sky.revision;
    this.bright.paint(brightSky, skyMap.radiance.view, skyMap.radiance.desc.width);
    this.kernels.sample.dispatch(
      { rtSkyMap: this.bright.radiance.view, output: this.samples.view },
      groupsOver(SAMPLES),
    );
  }

  override render(view: View): void {
    const { kernels, bright, isOn } = this;
    const grid = view.grid(this.cellBudgets[0]);
    const denoiser = view.keep(this, () => new Denoiser(this.runner, view));
    const visibility = view.scratch(view.whole).get("visibility");
    if (isOn) {
      const own = { brightMap: bright.radiance.view, samples: this.samples.view, output: denoiser.input(grid) };
      view.dispatch(kernels.trace, { ...own, trace: { stride: grid.stride } }, grid, {
        cost: RAYS_PER_CELL * TRACE_COST,
      });
      denoiser.resolve(grid, visibility, { kind: "visibility", hasChanged: this.hasChanged, iterations: 3 });
    }
    const maps = { whole: this.runner.traced.skyMap.irradiance.view, bright: bright.irradiance.view };
    const weigh = { darkness: isOn ? this.effects[0].darkness : 1 };
    view.dispatch(kernels.weigh, { ...maps, visibility, weigh, output: view.signalLayer(this.firstLayer) }, view);
  }

  override dispose(): void {
    this.bright.dispose();
    this.samples.dispose();
  }
}
