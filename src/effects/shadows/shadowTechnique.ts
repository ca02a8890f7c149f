import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { Denoiser, STILL_SAMPLES } from "../../render/denoise/denoiser.js";
import { DenoiserList } from "../../render/denoise/denoiserList.js";
import type { Grid } from "../../render/gbuffer/grid.js";
import { Technique } from "../../render/frame/technique.js";
import { TRACE_COST, type View } from "../../render/gbuffer/view.js";
import { brightestOf, type MaterialCode, type MaterialTarget } from "../../render/composite/materialCode.js";
import { GeneratorCasters } from "./generatorCasters.js";
import { POINT_RADIUS, type RayTracedShadowGenerator } from "./shadowGenerator.js";
import { InlineBudget, inlineCode } from "./inlineShadows.js";
import traceShadows from "./traceShadows.wgsl";

const CHANNELS = [0, 1, 2, 3];
/** In a scene with coloured glass, so many lights get a layer each for their colour. The others' shadows are grey. */
const MAX_COLORED = 4;

/** One light's shadow as of this frame. */
interface Shadow {
  readonly generator: RayTracedShadowGenerator;
  /** In the scene's light table; -1 if it has no shadow now. */
  readonly lightId: number;
  /** 0 for a hard shadow. Any other value leaves an area light its rectangle. */
  readonly radius: number;
  readonly casterSet: number;
}

function raysOf(shadow: Shadow | undefined): number {
  return !shadow || shadow.lightId < 0 ? 0 : shadow.radius > 0 ? shadow.generator.samples : 1;
}

/** All shadow generators of a scene: which channel each has, what it casts from, and what materials read. */
export class ShadowTechnique extends Technique<RayTracedShadowGenerator> {
  override readonly readsMaterials = false;
  private shadows: Shadow[] = [];
  private readonly casters = new GeneratorCasters();
  private lastState: string = "";
  private hasTint: boolean = this.runner.traced.hasTint;
  private hasChanged: boolean = true;
  private readonly inline = new InlineBudget();
  private readonly kernel = this.runner.traced.createKernel("shadows", traceShadows);

  get layerCount(): number {
    return this.coloredCount + Math.ceil((this.effects.length - this.coloredCount) / 4);
  }

  override get layout(): unknown[] {
    return [this.hasTint, ...super.layout];
  }

  override get cellBudgets(): number[] {
    return this.layers.map((layer) => Math.min(...layer.map((shadow) => shadow.generator.rayBudget / raysOf(shadow))));
  }

  override get stillSamples(): number {
    return this.shadows.some((shadow) => raysOf(shadow) > 0 && shadow.radius > 0) ? STILL_SAMPLES : 1;
  }

  override get state(): string {
    return this.lastState;
  }

  /** The shadows of each layer. */
  private get layers(): Shadow[][] {
    const layers: Shadow[][] = [];
    this.shadows.forEach((shadow, index) => (layers[this.placeOf(index).layer] ??= []).push(shadow));
    return layers;
  }

  private get coloredCount(): number {
    return this.hasTint ? Math.min(this.effects.length, MAX_COLORED) : 0;
  }

  prepareAsync(): Promise<unknown> {
    return Promise.all([this.kernel.prepareAsync(), Denoiser.prepareAsync(this.runner)]);
  }

  override receives(mesh: AbstractMesh): boolean {
    return mesh.receiveShadows || this.effects.some(({ shadowsAll }) => shadowsAll);
  }

  /** `shadowEnabled` and its kin only turn a channel white, so that frozen materials follow them too. */
  materialCode(target: MaterialTarget): MaterialCode | null {
    const indices = target.lights.map((light) =>
      this.effects.findIndex((generator) => generator.light === light && generator.isReceiver(target.mesh)),
    );
    if (indices.every((index) => index < 0)) return null;
    if (!target.isOnScreen) return inlineCode(indices, target, this.hasTint);
    const signalOf = (index: number): string => `rtSignal(${this.firstLayer + this.placeOf(index).layer}, vec4(1.0))`;
    const lightColor = indices.map((index) =>
      index >= 0 && index < this.coloredCount ? `${signalOf(index)}.rgb` : undefined,
    );
    const visibilityOf = (index: number, color?: string): string =>
      color ? brightestOf(color) : `${signalOf(index)}[${this.placeOf(index).channel}]`;
    return {
      readsSignals: true,
      lightVisibility: indices.map((index, slot) => (index < 0 ? undefined : visibilityOf(index, lightColor[slot]))),
      lightColor,
    };
  }

  override beforeUpdate(): void {
    this.casters.update(this.effects, this.runner.traced.tables);
  }

  override beginFrame(): void {
    this.inline.beginFrame();
    const { traced } = this.runner;
    if (traced.hasTint !== this.hasTint) {
      this.hasTint = traced.hasTint;
      this.runner.rearrange();
    }
    this.shadows = this.effects.map((generator) => {
      const { light, isSoft, isCasting } = generator;
      return {
        generator,
        lightId: isCasting ? traced.tables.lights.idOf(light) : -1,
        radius: isSoft ? (generator.radius ?? Math.max(light.radius, POINT_RADIUS)) : 0,
        casterSet: this.casters.indexOf(generator),
      };
    });
    const state = `${traced.tables.version} ${this.shadows.map((s) => [s.generator.light.uniqueId, s.lightId, s.radius])}`;
    this.hasChanged = state !== this.lastState;
    this.lastState = state;
  }

  override render(view: View): void {
    const denoisers = view.keep(this, () => new DenoiserList(this.runner, view));
    const { cellBudgets } = this;
    for (const [i, shadows] of this.layers.entries()) {
      this.renderLayer(view, view.grid(cellBudgets[i]), shadows, this.firstLayer + i, denoisers.at(i));
    }
  }

  override bindMaterial(effect: Effect, { isOnScreen }: MaterialTarget, mesh: Mesh): void {
    if (isOnScreen) return;
    this.runner.traced.bindOrigin(effect, "rtShadowOrigin");
    this.inline.bind(effect, mesh, this.shadows, this.runner.governor.share);
  }

  override dispose(): void {
    this.casters.dispose();
  }

  private placeOf(index: number): { layer: number; channel: number } {
    const { coloredCount } = this;
    const grey = index - coloredCount;
    return grey < 0 ? { layer: index, channel: 0 } : { layer: coloredCount + (grey >> 2), channel: grey & 3 };
  }

  /** Fills a layer, with one channel for each shadow, or three for one in colour. */
  private renderLayer(view: View, grid: Grid, shadows: readonly Shadow[], layer: number, denoiser: Denoiser): void {
    const isColored = layer - this.firstLayer < this.coloredCount;
    const byChannel = CHANNELS.map((i): Shadow | undefined => shadows[isColored && i < 3 ? 0 : i]);
    const darkest = byChannel.map((shadow) => shadow?.generator.darkness ?? 0);
    const isExact = byChannel.map((shadow) => +(raysOf(shadow) === 0 || shadow!.radius === 0));
    const isFinal = grid.stride === 1 && isExact.every(Boolean);
    const lights = CHANNELS.map((i) => {
      const { lightId = 0, radius = 0, casterSet = 0 } = shadows[i] ?? {};
      return { id: lightId, radius, casterSet, rayCount: raysOf(shadows[i]) };
    });
    const uniforms = { lights, darkest: isFinal ? darkest : [0, 0, 0, 0], stride: grid.stride, isColored };
    const output = isFinal ? view.signalLayer(layer) : denoiser.input(grid);
    const cost = 1 + TRACE_COST * shadows.reduce((sum, shadow) => sum + raysOf(shadow), 0);
    view.dispatch(this.kernel, { shadows: uniforms, output }, grid, { cost });
    if (isFinal) return denoiser.dispose();
    const noise = 1 / Math.min(...shadows.filter((_, i) => !isExact[i]).map(raysOf));
    denoiser.resolve(grid, layer, { kind: "visibility", hasChanged: this.hasChanged, isExact, darkest, noise });
  }
}
