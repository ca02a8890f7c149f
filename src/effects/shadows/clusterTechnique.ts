import type { ClusteredLightContainer } from "@babylonjs/core/Lights/Clustered/clusteredLightContainer.pure.js";
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { clusterCode, NOTE_FALLOFF } from "../../render/composite/clusterTerms.js";
import type { MaterialCode, MaterialTarget } from "../../render/composite/materialCode.js";
import { Denoiser, STILL_SAMPLES } from "../../render/denoise/denoiser.js";
import { DenoiserList } from "../../render/denoise/denoiserList.js";
import { Technique } from "../../render/frame/technique.js";
import { TRACE_COST, type View } from "../../render/gbuffer/view.js";
import type { LampShadow } from "../../render/scene/lightTable.js";
import clusterInline from "./clusterInline.wgsl";
import clusterTrace from "./clusterTrace.wgsl";
import { GeneratorCasters } from "./generatorCasters.js";
import { InlineBudget, NOTE_TRANSLUCENCY, raysWithin } from "./inlineShadows.js";
import { POINT_RADIUS, type RayTracedShadowGenerator } from "./shadowGenerator.js";

/** The variance of a ray to a lamp that was picked at random, beside that of one to a soft light. */
const NOISE = 2;
/** Picking a lamp costs about as much as its ray. */
const RAY_COST = 2 * TRACE_COST;

/** A container, with its own generator and those of its lamps. They share its rays. */
interface Cluster {
  readonly container: ClusteredLightContainer;
  readonly generators: RayTracedShadowGenerator[];
}

function samplesOf({ generators }: Cluster): number {
  return generators.reduce((most, { samples }) => Math.max(most, samples), 1);
}

function budgetOf({ generators }: Cluster): number {
  return generators.reduce((least, { rayBudget }) => Math.min(least, rayBudget), Infinity);
}

/** The shadows of clustered lamps. Each container has a layer: the shares of its diffuse and specular light that arrive. */
export class ClusterTechnique extends Technique<RayTracedShadowGenerator> {
  /** With its pick, a ray costs several times what one to a single light does. At rest there is time for that. */
  override readonly movingPart = 1 / 3;
  private readonly kernel = this.runner.traced.createKernel("lamps", clusterTrace);
  private readonly casters = new GeneratorCasters();
  private readonly inline = new InlineBudget();
  private grouped: { effects: unknown; clusters: Cluster[]; byLight: Map<Light, RayTracedShadowGenerator> } | null =
    null;
  private version: number = -1;
  private hasChanged: boolean = true;
  /** Which generators have a shadow. */
  private switches: string = "";

  get layerCount(): number {
    return this.clusters.length;
  }

  override get cellBudgets(): number[] {
    return this.clusters.map((cluster) => budgetOf(cluster) / samplesOf(cluster));
  }

  override get stillSamples(): number {
    return STILL_SAMPLES;
  }

  override get state(): string {
    return String(this.clusters.map(({ container: c }) => [c.horizontalTiles, c.verticalTiles, c.depthSlices]));
  }

  private get clusters(): Cluster[] {
    return this.arrange().clusters;
  }

  prepareAsync(): Promise<unknown> {
    return Promise.all([this.kernel.prepareAsync(), Denoiser.prepareAsync(this.runner)]);
  }

  override receives(mesh: AbstractMesh): boolean {
    return this.effects.some((generator) => generator.isReceiver(mesh));
  }

  materialCode({ lights, mesh, isOnScreen, family }: MaterialTarget): MaterialCode | null {
    const indices = lights.map((light) =>
      this.clusters.findIndex((one) => one.container === light && one.generators.some((it) => it.isReceiver(mesh))),
    );
    const used = [...new Set(indices)].filter((index) => index >= 0);
    // Babylon's OpenPBR shader has no clustered lights.
    if (used.length === 0 || family === "openPbr") return null;
    const bySlot = (sharesOf: (index: number) => string): MaterialCode =>
      clusterCode(indices.map((index) => (index < 0 ? undefined : sharesOf(index))));
    if (isOnScreen) {
      return { readsSignals: true, ...bySlot((index) => `rtSignal(${this.firstLayer + index}, vec4(1.0))`) };
    }
    const uniforms = ["rtLampOrigin", ...used.map((index) => `rtLamps${index}`)];
    const trace = (index: number): string =>
      `rtLampShares${index} = rtShadowLamps(uniforms.rtLampOrigin.xyz, uniforms.rtLamps${index}, vec2u(fragmentInputs.position.xy));`;
    return {
      tracesRays: true,
      readsShape: true,
      uniforms,
      module: clusterInline,
      declarations: [
        ...uniforms.map((name) => `uniform ${name}: vec4f;`),
        ...used.map((index) => `var<private> rtLampShares${index}: vec4f;`),
      ].join("\n"),
      begin: [NOTE_TRANSLUCENCY, NOTE_FALLOFF, ...used.map(trace)].join("\n"),
      ...bySlot((index) => `rtLampShares${index}`),
    };
  }

  override beforeUpdate(): void {
    const { tables } = this.runner.traced;
    this.casters.update(this.effects, tables);
    tables.lights.shadowOf = this.shadowOf;
  }

  override beginFrame(): void {
    const { version } = this.runner.traced.tables;
    this.inline.beginFrame();
    this.hasChanged = version !== this.version;
    this.version = version;
    const switches = String(this.effects.map((generator) => generator.isCasting && generator.light.uniqueId));
    // A shadow that is switched on or off does not fade.
    if (switches !== this.switches) this.runner.views.release(this);
    this.switches = switches;
  }

  override render(view: View): void {
    const denoisers = view.keep(this, () => new DenoiserList(this.runner, view));
    const { cellBudgets, hasChanged } = this;
    const { minZ, maxZ } = view.camera;
    for (const [i, one] of this.clusters.entries()) {
      const { container } = one;
      const grid = view.grid(cellBudgets[i] * (view.isStill ? 1 : this.movingPart));
      const denoiser = denoisers.at(i);
      const [samples, near] = [samplesOf(one), Math.max(minZ, 1e-6)];
      const cluster = {
        nodes: this.runner.traced.tables.lights.nodesOf(container),
        tiles: [container.horizontalTiles, container.verticalTiles],
        near,
        sliceOctaves: Math.min(Math.log2((maxZ || Infinity) / near) / container.depthSlices, 64),
        samples,
        stride: grid.stride,
      };
      const trace = (history: object): void =>
        view.dispatch(this.kernel, { ...history, cluster, output: denoiser.input(grid) }, grid, {
          cost: samples * RAY_COST,
        });
      denoiser.resolve(grid, this.firstLayer + i, {
        kind: "visibility",
        isTinted: true,
        hasChanged,
        iterations: 3,
        noise: NOISE / samples,
        trace,
      });
    }
  }

  override bindMaterial(effect: Effect, { isOnScreen }: MaterialTarget, mesh: Mesh): void {
    if (isOnScreen) return;
    const { traced, governor } = this.runner;
    traced.bindOrigin(effect, "rtLampOrigin");
    const raysPerBudget = this.inline.count(mesh, governor.share);
    this.clusters.forEach((cluster, i) => {
      const [first, end] = traced.tables.lights.nodesOf(cluster.container);
      effect.setFloat4(`rtLamps${i}`, first, end, raysWithin(budgetOf(cluster) * raysPerBudget), 0);
    });
  }

  override dispose(): void {
    this.casters.dispose();
    const lights = this.runner.traced?.tables.lights;
    if (lights?.shadowOf === this.shadowOf) lights.shadowOf = null;
  }

  /** A lamp's own generator comes before its container's. */
  private readonly shadowOf = (lamp: Light, container: Light): LampShadow | null => {
    const { byLight } = this.arrange();
    const generator = byLight.get(lamp) ?? byLight.get(container);
    if (!generator?.isCasting || !lamp.shadowEnabled) return null;
    return {
      strength: 1 - generator.darkness,
      radius: generator.radius ?? (lamp.radius > POINT_RADIUS ? lamp.radius : 0),
      casterSet: this.casters.indexOf(generator),
    };
  };

  /** The runner gives it another list of effects whenever a light has changed its container. */
  private arrange(): NonNullable<ClusterTechnique["grouped"]> {
    const { effects } = this;
    if (this.grouped?.effects === effects) return this.grouped;
    const clusters = [...new Set(effects.map(({ group }) => group!))].map((container) => ({
      container,
      generators: effects.filter(({ group }) => group === container),
    }));
    return (this.grouped = { effects, clusters, byLight: new Map(effects.map((one) => [one.light, one])) });
  }
}
