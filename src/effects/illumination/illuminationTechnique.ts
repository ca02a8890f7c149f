import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import { Denoiser, STILL_SAMPLES, type DenoiseOptions } from "../../render/denoise/denoiser.js";
import { hasNormalMap } from "../../babylon/material/normalMaps.js";
import { submitPending } from "../../babylon/gpuTextures.js";
import { link } from "../../shader/module.js";
import { Technique } from "../../render/frame/technique.js";
import { TRACE_COST, type View } from "../../render/gbuffer/view.js";
import { DIALECTS } from "../../render/composite/dialects.js";
import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import gatherDiffuse from "./gatherDiffuse.wgsl";
import type { RayTracedGlobalIllumination } from "./globalIllumination.js";
import probeAmbient from "./probeAmbient.wgsl";
import probeMaterial from "./probeMaterial.wgsl";
import { ProbePasses } from "./probePasses.js";
import { ProbeSchedule, type Pace } from "./probeSchedule.js";
import { ProbeVolume, VOLUME_QUADS } from "./probeVolume.js";
import resolveProbes from "./resolveProbes.wgsl";
import { RoomScout } from "./roomScout.js";

/** Measuring a scene that keeps moving waits for this many frames. */
const REFIT_FRAMES = 30;
/** In spacings, how far the scene may outgrow or leave the volume: at rest, and while things move. A refit flashes. */
const SLACK = { atRest: 0.5, moving: 8, inward: 6 };
/** The probes' light is still moving for so many rounds after a change. */
const SETTLING_ROUNDS = 8;
/** In spacings. A camera that moves farther in one frame leaves the finest cascade with many new probes. */
const MAX_STEP = 2;
const MAX_UNNOTICED = 0.1;
const MIN_HISTORY = 3;
/** A pixel sends up to three rays, and the pixels together may send twice the budget. */
const PIXELS_PER_BUDGET = 2 / 3;
const VOLUME_IN_MATERIAL = `uniform rtVolumeQuads: array<vec4f, ${VOLUME_QUADS}>;
fn rtVolume(quad: u32) -> vec4f { return uniforms.rtVolumeQuads[quad]; }`;

/** A scene's global illumination: where its probes are, when they trace, and what materials read. */
export class IlluminationTechnique extends Technique<RayTracedGlobalIllumination> {
  /** The light, and its slope for normal maps. */
  readonly layerCount = 2;
  override readonly readsMaterials = false;
  override readonly shadesHits = true;
  readonly probes = new ProbePasses(this.runner);
  private readonly gather = this.runner.traced.createKernel("gather", gatherDiffuse, probeAmbient);
  private readonly resolve = this.runner.backend.createKernel("probe resolve", link(resolveProbes));
  private hasNormalMaps: boolean = false;
  private fitCount: number = 0;
  private fitted: { volume: ProbeVolume; schedule: ProbeSchedule; settings: string } | null = null;
  private measured = { version: -1, frameId: -Infinity, isAtRest: false };
  private readonly scout = new RoomScout(this.runner);
  private lastVersion: number = -1;
  private eye: readonly number[] = [0, 0, 0];
  private readonly quads = new Float32Array(4 * VOLUME_QUADS);
  /** What `quads` is relative to, or null if it is out of date. */
  private base: number[] | null = null;

  override get cellBudgets(): number[] {
    return this.isPerPixel ? [this.effects[0].rayBudget * PIXELS_PER_BUDGET] : [];
  }

  override get stillSamples(): number {
    return this.isPerPixel ? STILL_SAMPLES : 1;
  }

  override get isSettled(): boolean {
    return this.fitted?.schedule.isResting ?? true;
  }

  override get state(): string {
    return `${this.fitCount} ${this.fitted?.schedule.place} ${this.hasNormalMaps}`;
  }

  private get camera(): Camera | undefined {
    const { scene } = this.runner;
    return scene.activeCameras?.[0] ?? scene.activeCamera ?? scene.cameras[0];
  }

  private get addsSkyHue(): boolean {
    const { runner } = this;
    return !(runner.has("RayTracedEnvironmentShadows") && runner.traced.tables.sky.level > 0);
  }

  private get isPerPixel(): boolean {
    return this.effects[0].quality === "perPixel";
  }

  /** What a signal that the probes light should keep of earlier frames, while they catch up with a change. */
  get history(): Pick<DenoiseOptions, "hasChanged" | "maxHistory"> {
    const { age = 0, staleness = 0 } = this.fitted?.schedule ?? {};
    const maxHistory = staleness > MAX_UNNOTICED ? Math.max(MIN_HISTORY, Math.round(1 / staleness)) : undefined;
    return { hasChanged: age < SETTLING_ROUNDS, maxHistory };
  }

  prepareAsync(): Promise<unknown> {
    const perPixel = this.isPerPixel ? [this.gather.prepareAsync(), Denoiser.prepareAsync(this.runner)] : [];
    const { camera } = this;
    const scouting = this.runner.traced.runAsync(camera ? this.scout.listFirstCasts(camera) : []);
    return Promise.all([scouting, this.probes.prepareAsync(), this.resolve.prepareAsync(), ...perPixel]);
  }

  materialCode({ family, isOnScreen, material, language }: MaterialTarget): MaterialCode | null {
    if (family === "custom") return null;
    if (family === "catcher") {
      // Probes are fitted to what blocks light, so on a catcher they would leave blots and streaks. Its sky stays open.
      if (!isOnScreen) return { irradiance: "vec4(1.0)" };
      const isPerPixel = `${DIALECTS[language].uniforms}rtIllumination.y`;
      return {
        readsSignals: true,
        irradiance: `mix(vec4(1.0), rtSignal(${this.firstLayer}, vec4(1.0)), ${isPerPixel})`,
      };
    }
    if (isOnScreen) {
      const [light, slope] = [0, 1].map((i) => `rtSignal(${this.firstLayer + i}, vec4(0.0, 0.0, 0.0, 1.0))`);
      if (!hasNormalMap(material)) return { readsSignals: true, irradiance: light };
      this.hasNormalMaps = true;
      return {
        readsSignals: true,
        irradiance: `${light} * vec4(vec3(max(dot(${slope}, vec4(rtNormal, 1.0)), 0.0)), 1.0)`,
      };
    }
    return {
      module: probeMaterial,
      declarations: VOLUME_IN_MATERIAL,
      uniforms: ["rtVolumeQuads"],
      irradiance: "rtReadProbes(viewDirectionW)",
    };
  }

  override beginFrame(): void {
    const { camera } = this;
    camera?.getViewMatrix();
    const lastEye = this.eye;
    this.eye = camera?.globalPosition.asArray() ?? this.eye;
    this.base = null;
    this.refit();
    if (!this.fitted) return;
    const { volume, schedule } = this.fitted;
    const room = camera && this.scout.look(camera);
    const { serial } = volume.roomProbes;
    if (room !== undefined) volume.enter(room, this.eye);
    const leap = Math.hypot(...this.eye.map((x, axis) => x - lastEye[axis])) / volume.cascades[0].spacing;
    if (serial !== volume.roomProbes.serial || (leap > MAX_STEP && volume.cascades.length > 1)) schedule.hurry();
    const { governor, views, scene } = this.runner;
    const { share, restShare, demand } = governor;
    if (!demand) return void this.traceProbes({ share, restShare, stillFrames: views.stillFrames });
    schedule.hurry();
    for (let i = 1; i <= demand.samples && this.traceProbes({ share, restShare: share, stillFrames: Infinity }); i++) {
      governor.noteSamples(i);
      if (scene.getEngine().isWebGPU) submitPending(scene);
    }
  }

  /** Fills its layer with bounced irradiance over pi, and the fraction of the sky's light that arrives. */
  override render(view: View): void {
    const { isPerPixel, hasNormalMaps, probes } = this;
    if (!isPerPixel || hasNormalMaps) {
      const output = isPerPixel ? view.scratch(view.whole).get("noisy") : view.signalLayer(this.firstLayer);
      const own = { resolve: { hasSlopes: hasNormalMaps }, output, slopes: view.signalLayer(this.firstLayer + 1) };
      view.dispatch(this.resolve, { ...probes.resources, ...own }, view, { cost: TRACE_COST / 2 });
    }
    if (!isPerPixel) return view.release(this);
    const grid = view.grid(this.cellBudgets[0]);
    const denoiser = view.keep(this, () => new Denoiser(this.runner, view));
    const own = {
      gather: { stride: grid.stride, hasPrevious: denoiser.hasHistory(grid), addsSkyHue: this.addsSkyHue },
      previous: view.signalLayer(this.firstLayer),
      output: denoiser.input(grid),
    };
    view.dispatch(this.gather, { ...probes.resources, ...own }, grid, { cost: 6 * TRACE_COST });
    denoiser.resolve(grid, this.firstLayer, { kind: "color", ...this.history, iterations: 4, noise: 2 });
  }

  override bindMaterial(effect: Effect, { isOnScreen, family }: MaterialTarget): void {
    effect.setFloat4("rtIllumination", this.effects[0].intensity, +this.isPerPixel, 0, 0);
    if (isOnScreen || family === "catcher") return;
    const { x, y, z } = this.runner.scene.floatingOriginOffset;
    const { base, quads } = this;
    if (base?.[0] !== x || base[1] !== y || base[2] !== z) {
      this.fitted?.volume.write(quads, this.eye, (this.base = [x, y, z]), this.effects[0].intensity);
    }
    effect.setFloatArray4("rtVolumeQuads", quads);
    effect.setTexture("rtProbes", this.probes.texture);
  }

  override dispose(): void {
    this.probes.dispose();
  }

  /** Returns whether any were due. */
  private traceProbes(pace: Pace): boolean {
    const { traced, governor } = this.runner;
    const { volume, schedule } = this.fitted!;
    const [place, { rayBudget }] = [volume.placeFor(this.eye), this.effects[0]];
    const batch = schedule.plan(traced.tables, place, rayBudget, volume.roomProbes, {
      ...pace,
      isCache: this.isPerPixel,
    });
    if (batch) governor.noteWork(false);
    this.probes.update(volume, this.eye, batch, this.addsSkyHue);
    return batch !== null;
  }

  private refit(): void {
    const { bounds: given, probeSpacing } = this.effects[0];
    const { tables } = this.runner.traced;
    const box = given && [given.min, given.max].flatMap(({ x, y, z }) => [x, y, z]);
    const settings = `${box} ${probeSpacing} ${this.addsSkyHue}`;
    const old = this.fitted?.settings === settings ? this.fitted.volume : null;
    const isAtRest = tables.geometryVersion === this.lastVersion || !!this.runner.governor.demand;
    this.lastVersion = tables.geometryVersion;
    if (old && (box || !this.isMeasureDue(isAtRest))) return;
    const bounds = box ?? tables.bounds;
    if (!(bounds[3] >= bounds[0])) return;
    const misfit = old?.misfit(bounds);
    if (misfit && misfit.outward < (isAtRest ? SLACK.atRest : SLACK.moving) && misfit.inward < SLACK.inward) return;
    const volume = new ProbeVolume(bounds, tables.typicalMeshSize, probeSpacing);
    this.fitted = { volume, schedule: new ProbeSchedule(volume.probeCount, volume.cascades[0].spacing), settings };
    this.probes.allocate(volume);
    this.scout.reset();
    this.fitCount++;
  }

  private isMeasureDue(isAtRest: boolean): boolean {
    const { measured, lastVersion: version } = this;
    const { scene, governor } = this.runner;
    const frameId = scene.getFrameId();
    const isKnown = measured.version === version && (measured.isAtRest || !isAtRest);
    if (isKnown || (frameId - measured.frameId < REFIT_FRAMES && !governor.demand)) return false;
    this.measured = { version, frameId, isAtRest };
    return true;
  }
}
