import type { EffectRunner } from "../frame/runner.js";
import { Technique } from "../frame/technique.js";
import type { View } from "../frame/view.js";
import type { MaterialCode, MaterialTarget } from "../materials/materialCode.js";
import type { RayTracedAmbientOcclusion } from "./ambientOcclusion.js";

/** The default radius, as a share of the diagonal of all that blocks light. */
const RADIUS_SHARE = 1 / 16;

/** The part of occlusion that depends on the graphics API. */
export interface OcclusionTracer {
  prepareAsync(): Promise<unknown>;
  /** Fills the first channel of `layer`. */
  render(view: View, effect: RayTracedAmbientOcclusion, radius: number, layer: number, hasChanged: boolean): void;
}

/** A scene's ambient occlusion: its radius, and what materials read. */
export class OcclusionTechnique extends Technique<RayTracedAmbientOcclusion> {
  readonly layerCount = 1;
  override readonly readsMaterials = false;
  private radius: number = 0;
  private version: number = -1;
  private hasChanged: boolean = true;
  private fitted: { hitGroups: unknown; radius: number } | null = null;

  constructor(
    runner: EffectRunner,
    private readonly tracer: OcclusionTracer,
  ) {
    super(runner);
  }

  prepareAsync(): Promise<unknown> {
    return this.tracer.prepareAsync();
  }

  materialCode({ isOnScreen, family }: MaterialTarget): MaterialCode | null {
    if (!isOnScreen || family === "background") return null;
    return { readsSignals: true, occlusion: `rtSignal(${this.firstLayer}, vec4(1.0)).x` };
  }

  override beginFrame(): void {
    const { geometryVersion } = this.runner.backend.tables;
    const radius = this.effects[0].radius ?? this.fitRadius();
    this.hasChanged = geometryVersion !== this.version || radius !== this.radius;
    this.version = geometryVersion;
    this.radius = radius;
  }

  override render(view: View): void {
    this.tracer.render(view, this.effects[0], this.radius, this.firstLayer, this.hasChanged);
  }

  override dispose(): void {
    this.runner.views.release(this.tracer);
  }

  /** It is measured again only when meshes come or go, and kept unless far off, so that shading does not pulse. */
  private fitRadius(): number {
    const { tables } = this.runner.backend;
    const { hitGroups } = tables.groups;
    if (hitGroups !== this.fitted?.hitGroups) {
      const { bounds } = tables;
      const sides = [0, 1, 2].map((axis) => Math.max(0, bounds[axis + 3] - bounds[axis]));
      const wanted = RADIUS_SHARE * Math.hypot(...sides);
      const old = this.fitted?.radius ?? 0;
      this.fitted = { hitGroups, radius: wanted > old / 2 && wanted < old * 2 ? old : wanted };
    }
    return this.fitted.radius;
  }
}
