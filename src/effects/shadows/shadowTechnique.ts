import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Technique } from "../../render/frame/technique.js";
import type { View } from "../../render/gbuffer/view.js";
import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import { ALL_CASTERS, type CasterSet } from "../../render/scene/casterSets.js";
import type { RayTracedShadowGenerator } from "./shadowGenerator.js";
import { ShadowPasses } from "./shadowPasses.js";

/** One light's shadow as of this frame. */
export interface Shadow {
  readonly generator: RayTracedShadowGenerator;
  /** In the scene's light table; -1 if it has no shadow now. */
  readonly lightId: number;
  /** 0 for a hard shadow. Any other value leaves an area light its rectangle. */
  readonly radius: number;
  readonly casterSet: number;
}

/** All shadow generators of a scene: which channel each has, what it casts from, and what materials read. */
export class ShadowTechnique extends Technique<RayTracedShadowGenerator> {
  override readonly readsMaterials = false;
  private shadows: Shadow[] = [];
  private readonly casterSets = new Map<RayTracedShadowGenerator, { set: CasterSet; version: number }>();
  private state: string = "";
  private hasChanged: boolean = true;
  private readonly passes = new ShadowPasses(this.runner);

  get layerCount(): number {
    return Math.ceil(this.effects.length / 4);
  }

  prepareAsync(): Promise<unknown> {
    return this.passes.prepareAsync();
  }

  override receives(mesh: AbstractMesh): boolean {
    return mesh.receiveShadows;
  }

  /** `shadowEnabled` and its kin only turn a channel white, so that frozen materials follow them too. */
  materialCode(target: MaterialTarget): MaterialCode | null {
    const channels = target.lights.map((light) => this.effects.findIndex((generator) => generator.light === light));
    if (!target.mesh.receiveShadows || channels.every((channel) => channel < 0)) return null;
    if (!target.isOnScreen) return this.passes.inlineCode(channels);
    const read = (channel: number): string =>
      `rtSignal(${this.firstLayer + (channel >> 2)}, vec4(1.0))[${channel & 3}]`;
    return {
      readsSignals: true,
      lightVisibility: channels.map((channel) => (channel < 0 ? undefined : read(channel))),
    };
  }

  override beforeUpdate(): void {
    const { casterSets } = this;
    for (const [generator, { set }] of casterSets) {
      if (!this.effects.includes(generator) && casterSets.delete(generator)) set.dispose();
    }
    for (const generator of this.effects) {
      const { casterVersion: version } = generator;
      if (version === (casterSets.get(generator)?.version ?? 0)) continue;
      const set =
        casterSets.get(generator)?.set ??
        this.runner.traced.tables.createCasterSet((mesh) => generator.isShadowCaster(mesh));
      set.invalidate();
      casterSets.set(generator, { set, version });
    }
  }

  override beginFrame(): void {
    const { scene, traced } = this.runner;
    this.shadows = this.effects.map((generator) => {
      const { light, isSoft, darkness } = generator;
      const isOn = scene.shadowsEnabled && scene.lightsEnabled && light.shadowEnabled && darkness < 1;
      return {
        generator,
        lightId: isOn ? traced.tables.lights.idOf(light) : -1,
        radius: isSoft ? (generator.radius ?? Math.max(light.radius, 1e-5)) : 0,
        casterSet: this.casterSets.get(generator)?.set.index ?? ALL_CASTERS,
      };
    });
    const state = `${traced.tables.version} ${this.shadows.map((s) => [s.generator.light.uniqueId, s.lightId, s.radius])}`;
    this.hasChanged = state !== this.state;
    this.state = state;
  }

  override render(view: View): void {
    this.passes.render(view, this.shadows, this.firstLayer, this.hasChanged);
  }

  override bindMaterial(effect: Effect, { isOnScreen }: MaterialTarget): void {
    if (!isOnScreen) this.passes.bindInline(effect, this.shadows);
  }

  override dispose(): void {
    for (const { set } of this.casterSets.values()) set.dispose();
    this.runner.views.release(this.passes);
  }
}
