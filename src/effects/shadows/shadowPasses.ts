import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { Kernel } from "../../render/backend/backend.js";
import { groupsOver, planGrid } from "../../render/gbuffer/grid.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import type { View } from "../../render/gbuffer/view.js";
import type { MaterialCode } from "../../render/composite/materialCode.js";
import { Denoiser } from "../../render/denoise/denoiser.js";
import type { TracedScene } from "../../render/scene/tracedScene.js";
import inlineShadows from "./inlineShadows.wgsl";
import type { Shadow } from "./shadowTechnique.js";
import traceShadows from "./traceShadows.wgsl";

const CHANNELS = [0, 1, 2, 3];

function raysOf(shadow: Shadow | undefined): number {
  return !shadow || shadow.lightId < 0 ? 0 : shadow.radius > 0 ? shadow.generator.samples : 1;
}

class Denoisers {
  readonly byLayer: Denoiser[] = [];

  dispose(): void {
    this.byLayer.forEach((denoiser) => denoiser.dispose());
  }
}

/** Shadows' kernels, and their code for materials that trace by themselves. */
export class ShadowPasses {
  private readonly scene: Scene;
  private readonly traced: TracedScene;
  private readonly kernel: Kernel;

  constructor({ scene, traced }: EffectRunner) {
    this.scene = scene;
    this.traced = traced;
    this.kernel = traced.createKernel("shadows", traceShadows);
  }

  prepareAsync(): Promise<unknown> {
    return Promise.all([this.kernel.prepareAsync(), Denoiser.prepareAsync(this.traced.backend)]);
  }

  /** Fills layers from `firstLayer` on, one channel for each shadow. */
  render(view: View, shadows: readonly Shadow[], firstLayer: number, hasChanged: boolean): void {
    const { byLayer } = view.keep(this, () => new Denoisers());
    for (let layer = 0; layer * 4 < shadows.length; layer++) {
      const denoiser = (byLayer[layer] ??= new Denoiser(this.traced, view));
      this.renderLayer(view, shadows.slice(layer * 4, layer * 4 + 4), firstLayer + layer, denoiser, hasChanged);
    }
  }

  /** For a fragment that no signal describes. `channels` has an index into the shadows, or -1, for each light slot. */
  inlineCode(channels: readonly number[]): MaterialCode {
    const used = channels.filter((channel) => channel >= 0);
    const uniforms = ["rtShadowOrigin", ...used.map((channel) => `rtShadow${channel}`)];
    const trace = (isTranslucent: boolean): string =>
      `rtShadowFragment(uniforms.rtShadowOrigin.xyz, vec2u(fragmentInputs.position.xy), ${isTranslucent});`;
    return {
      tracesRays: true,
      readsShape: true,
      uniforms,
      module: inlineShadows,
      declarations: [
        `const RT_INLINE_COUNT = ${used.length}u;`,
        ...uniforms.map((name) => `uniform ${name}: vec4f;`),
      ].join("\n"),
      begin: [
        ...used.map((channel, i) => `rtShadowLights[${i}] = uniforms.rtShadow${channel};`),
        `#if defined(SS_TRANSLUCENCY) || defined(REFRACTED_LIGHTS)\n${trace(true)}\n#else\n${trace(false)}\n#endif`,
      ].join("\n"),
      lightVisibility: channels.map((channel) =>
        channel < 0 ? undefined : `rtShadowValues[${used.indexOf(channel)}]`,
      ),
    };
  }

  bindInline(effect: Effect, shadows: readonly Shadow[]): void {
    const { x, y, z } = this.scene.floatingOriginOffset;
    const { anchor } = this.traced;
    effect.setFloat4("rtShadowOrigin", x - anchor[0], y - anchor[1], z - anchor[2], 0);
    shadows.forEach(({ lightId, radius, casterSet, generator }, channel) => {
      effect.setFloat4(`rtShadow${channel}`, lightId, radius, casterSet, generator.darkness);
    });
  }

  private renderLayer(
    view: View,
    shadows: readonly Shadow[],
    layer: number,
    denoiser: Denoiser,
    hasChanged: boolean,
  ): void {
    const grid = planGrid(view, Math.min(...shadows.map((shadow) => shadow.generator.rayBudget / raysOf(shadow))));
    const darkest = CHANNELS.map((i) => shadows[i]?.generator.darkness ?? 0);
    const isExact = CHANNELS.map((i) => +(raysOf(shadows[i]) === 0 || shadows[i].radius === 0));
    const isFinal = grid.stride === 1 && isExact.every(Boolean);
    const lights = CHANNELS.map((i) => {
      const { lightId = 0, radius = 0, casterSet = 0 } = shadows[i] ?? {};
      return { id: lightId, radius, casterSet, rayCount: raysOf(shadows[i]) };
    });
    const uniforms = { lights, darkest: isFinal ? darkest : [0, 0, 0, 0], stride: grid.stride };
    const output = isFinal ? view.signalLayer(layer) : denoiser.input(grid);
    this.kernel.dispatch({ ...view.resources, shadows: uniforms, output }, groupsOver(grid));
    if (isFinal) return denoiser.dispose();
    const noise = 1 / Math.min(...shadows.filter((_, i) => !isExact[i]).map(raysOf));
    denoiser.resolve(grid, layer, { kind: "visibility", hasChanged, isExact, darkest, noise });
  }
}
