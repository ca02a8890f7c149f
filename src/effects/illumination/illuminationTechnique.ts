import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import { Technique } from "../../render/frame/technique.js";
import type { View } from "../../render/gbuffer/view.js";
import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import type { RayTracedGlobalIllumination } from "./globalIllumination.js";
import { ProbeSchedule, type ProbeBatch } from "./probeSchedule.js";
import { ProbeVolume, VOLUME_QUADS } from "./probeVolume.js";
import { RoomScout } from "./roomScout.js";

/** Measuring a scene that keeps moving waits for this many frames. */
const REFIT_FRAMES = 30;
/** In spacings, how far the scene may outgrow or leave the volume: at rest, and while things move. A refit flashes. */
const SLACK = { atRest: 0.5, moving: 8, inward: 6 };
/** The probes' light is still moving for so many rounds after a change. */
const SETTLING_ROUNDS = 8;
const MAX_UNNOTICED = 0.1;
const MIN_HISTORY = 3;

/** As the denoiser takes them. */
export interface History {
  hasChanged: boolean;
  maxHistory?: number;
}

/** The part of global illumination that depends on the graphics API. */
export interface IlluminationTracer {
  /** For materials: `rtReadProbes`, over `rtProbes` and `rtVolumeQuads`. */
  readonly declarations: string;
  /** Laid out as `ProbeVolume` says. */
  readonly texture: BaseTexture;
  prepareAsync(isPerPixel: boolean): Promise<unknown>;
  /** Starts afresh, with no probe traced. */
  allocate(volume: ProbeVolume): void;
  updateProbes(volume: ProbeVolume, eye: readonly number[], batch: ProbeBatch | null): void;
  /** Fills `layer` with bounced irradiance over pi, and the share of the sky's light that arrives. */
  gather(view: View, effect: RayTracedGlobalIllumination, layer: number, history: History): void;
  dispose(): void;
}

/** A scene's global illumination: where its probes are, when they trace, and what materials read. */
export class IlluminationTechnique extends Technique<RayTracedGlobalIllumination> {
  private fitted: { volume: ProbeVolume; schedule: ProbeSchedule; settings: string } | null = null;
  private measured = { version: -1, frameId: -Infinity, isAtRest: false };
  private readonly scout = new RoomScout(this.runner);
  private lastVersion: number = -1;
  private eye: readonly number[] = [0, 0, 0];
  private readonly quads = new Float32Array(4 * VOLUME_QUADS);
  /** What `quads` is relative to, or null if it is out of date. */
  private base: number[] | null = null;

  constructor(
    runner: EffectRunner,
    readonly tracer: IlluminationTracer,
  ) {
    super(runner);
  }

  get layerCount(): number {
    return this.effects[0].quality === "perPixel" ? 1 : 0;
  }

  /** What a signal that the probes light should keep of earlier frames, while they catch up with a change. */
  get history(): History {
    const { age = 0, staleness = 0 } = this.fitted?.schedule ?? {};
    const maxHistory = staleness > MAX_UNNOTICED ? Math.max(MIN_HISTORY, Math.round(1 / staleness)) : undefined;
    return { hasChanged: age < SETTLING_ROUNDS, maxHistory };
  }

  prepareAsync(): Promise<unknown> {
    return this.tracer.prepareAsync(this.layerCount > 0);
  }

  materialCode({ family, isOnScreen }: MaterialTarget): MaterialCode | null {
    if (family === "background" || family === "custom") return null;
    if (isOnScreen && this.layerCount > 0) {
      return { readsSignals: true, irradiance: `rtSignal(${this.firstLayer}, vec4(0.0, 0.0, 0.0, 1.0))` };
    }
    return {
      declarations: this.tracer.declarations,
      samplers: ["rtProbes"],
      uniforms: ["rtVolumeQuads"],
      irradiance: "rtReadProbes(viewDirectionW)",
    };
  }

  override beginFrame(): void {
    const { scene, backend } = this.runner;
    const camera = scene.activeCameras?.[0] ?? scene.activeCamera ?? scene.cameras[0];
    camera?.getViewMatrix();
    this.eye = camera?.globalPosition.asArray() ?? this.eye;
    this.base = null;
    this.refit();
    if (!this.fitted) return;
    const { volume, schedule } = this.fitted;
    const room = camera && this.scout.look(camera);
    if (room !== undefined) volume.enter(room, this.eye);
    const place = volume.placeFor(this.eye);
    const batch = schedule.plan(backend.tables, place, this.effects[0].rayBudget, volume.roomProbes);
    this.tracer.updateProbes(volume, this.eye, batch);
  }

  override render(view: View): void {
    if (this.layerCount > 0) this.tracer.gather(view, this.effects[0], this.firstLayer, this.history);
  }

  override bindMaterial(effect: Effect, { isOnScreen }: MaterialTarget): void {
    effect.setFloat4("rtIllumination", this.effects[0].intensity, 0, 0, 0);
    if (isOnScreen && this.layerCount > 0) return;
    const { x, y, z } = this.runner.scene.floatingOriginOffset;
    const { base, quads } = this;
    if (base?.[0] !== x || base[1] !== y || base[2] !== z) {
      this.fitted?.volume.write(quads, this.eye, (this.base = [x, y, z]), this.effects[0].intensity);
    }
    effect.setFloatArray4("rtVolumeQuads", quads);
    effect.setTexture("rtProbes", this.tracer.texture);
  }

  override dispose(): void {
    this.runner.views.release(this.tracer);
    this.tracer.dispose();
  }

  private refit(): void {
    const { bounds: given, probeSpacing } = this.effects[0];
    const { tables } = this.runner.backend;
    const box = given && [given.min, given.max].flatMap(({ x, y, z }) => [x, y, z]);
    const settings = `${box} ${probeSpacing}`;
    const old = this.fitted?.settings === settings ? this.fitted.volume : null;
    const isAtRest = tables.geometryVersion === this.lastVersion;
    this.lastVersion = tables.geometryVersion;
    if (old && (box || !this.isMeasureDue(isAtRest))) return;
    const bounds = box ?? tables.bounds;
    if (!(bounds[3] >= bounds[0])) return;
    const misfit = old?.misfit(bounds);
    if (misfit && misfit.outward < (isAtRest ? SLACK.atRest : SLACK.moving) && misfit.inward < SLACK.inward) return;
    const volume = new ProbeVolume(bounds, tables.typicalMeshSize, probeSpacing);
    this.fitted = { volume, schedule: new ProbeSchedule(volume.probeCount, volume.cascades[0].spacing), settings };
    this.tracer.allocate(volume);
    this.scout.reset();
  }

  private isMeasureDue(isAtRest: boolean): boolean {
    const { measured, lastVersion: version } = this;
    const frameId = this.runner.scene.getFrameId();
    const isKnown = measured.version === version && (measured.isAtRest || !isAtRest);
    if (isKnown || frameId - measured.frameId < REFIT_FRAMES) return false;
    this.measured = { version, frameId, isAtRest };
    return true;
  }
}
