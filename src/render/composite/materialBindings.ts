import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import { ThinTexture } from "@babylonjs/core/Materials/Textures/thinTexture.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { environmentScaleOf, lightScaleOf } from "../../babylon/material/materialDesc.js";
import type { ShaderRequest } from "../../babylon/materialShaders.js";
import type { Backend } from "../backend/backend.js";
import type { View } from "../gbuffer/view.js";
import { displacementTagOf } from "../scene/groupTable.js";
import type { TracedScene } from "../scene/tracedScene.js";
import type { Candidate, CandidateSource } from "./candidates.js";
import { weighsSources } from "./catcherTerms.js";
import { CatcherWeights } from "./catcherWeights.js";
import { vectorsOf, type Variant } from "./injection.js";
import type { MaterialTarget } from "./materialCode.js";
import { isRefused } from "./variantCompiler.js";

export interface BindingHost extends CandidateSource {
  readonly scene: Scene;
  readonly backend: Backend;
  readonly traced: TracedScene;
  readonly views: { readonly current: View | null };
}

/** A shader with effects' code. It outlives the effects, and scenes share it. */
interface Edited {
  readonly variant: Variant;
  readonly readsMaterial: boolean;
  readonly request: ShaderRequest;
}

interface Binding extends Candidate {
  readonly target: MaterialTarget;
  /** What its rays were compiled for. */
  readonly externs: object;
}

const edited = new WeakMap<Effect, Edited>();

/** What the material asked for, if the shader has effects' code. */
export function stockRequestOf(effect: Effect): ShaderRequest | undefined {
  return edited.get(effect)?.request;
}

/** Binds what effects' code reads in a scene's materials. */
export class MaterialBindings {
  private bindings = new WeakMap<Effect, Binding>();
  /** For each technique, all that materials' code depends on. */
  private layout: unknown[][] = [];
  private readonly noSignals = new ThinTexture(null);
  private readonly catcherWeights: CatcherWeights;

  constructor(private readonly host: BindingHost) {
    this.catcherWeights = new CatcherWeights(host.scene);
    Object.defineProperty(this.noSignals, "is2DArray", { value: true });
  }

  add(effect: Effect, candidate: Candidate, target: MaterialTarget, request: ShaderRequest): void {
    const { variant } = candidate;
    edited.set(effect, { variant, request, readsMaterial: vectorsOf(variant).includes("rtMaterial") });
    this.bindings.set(effect, { ...candidate, target, externs: this.host.traced.externs });
  }

  /** Call it when the effects have changed. Returns whether they have only been added to, which old shaders can ignore. */
  follow(): boolean {
    const layout = this.host.active.map((technique) => [technique, technique.firstLayer, ...technique.layout]);
    const isKept = this.layout.every((old) => layout.some((now) => old.every((part, i) => part === now[i])));
    this.layout = layout;
    if (!isKept) this.bindings = new WeakMap();
    return isKept;
  }

  /** Whether the shader can draw. WebGPU cannot leave a buffer out, but there the next shader is ready at once. */
  canBind(effect: Effect): boolean {
    if (!edited.has(effect)) return true;
    return !isRefused(effect) && (!!this.find(effect) || !this.host.scene.getEngine().isWebGPU);
  }

  bind(effect: Effect, material: Material, mesh: Mesh): void {
    const shader = edited.get(effect);
    if (!shader) return;
    const { host } = this;
    const { scene } = host;
    const { code, isGeneric, surface, isDisplaced, lightCount } = shader.variant;
    const binding = this.find(effect);
    const view = binding && host.views.current;
    if (!binding && !scene.getEngine().isWebGPU) this.bindNoEffects(effect, shader.variant);
    if (shader.readsMaterial) {
      const front = isDisplaced ? 2 * displacementTagOf(mesh) : 0;
      // A material that culls shows the side that rays call the front, whichever that is.
      const back = isDisplaced && !material.backFaceCulling ? front + 1 : front;
      effect.setFloat4("rtMaterial", environmentScaleOf(material), lightScaleOf(material), front, back);
    }
    if (surface) effect.setFloat4("rtSurfaceSize", host.views.current!.width, host.views.current!.height, 0, 0);
    if (code.readsSignals) effect.setTexture("rtSignals", view?.signals ?? this.noSignals);
    if (weighsSources(shader.variant)) this.catcherWeights.bind(effect, lightCount!, material, mesh);
    if (isGeneric) {
      scene.bindEyePosition(effect, "rtEye");
      effect.setMatrix("rtViewMatrix", scene.getViewMatrix());
      effect.setMatrix("rtProjectionMatrix", scene.getProjectionMatrix());
    }
    if (!binding) return;
    if (code.tracesRays) host.backend.bindToEffect(effect, host.traced.resources);
    for (const technique of binding.techniques) technique.bindMaterial(effect, binding.target, mesh);
  }

  /** Undefined if what the shader reads has gone or moved. */
  private find(effect: Effect): Binding | undefined {
    const binding = this.bindings.get(effect);
    return binding?.variant.code.tracesRays && binding.externs !== this.host.traced.externs ? undefined : binding;
  }

  /** With zeros for its uniforms, every effect's code leaves the light as it is. */
  private bindNoEffects(effect: Effect, { code }: Variant): void {
    // The tables' header is not floats, and no ray will read it.
    for (const name of code.uniforms ?? []) if (name !== "rtTables") effect.setFloat4(name, 0, 0, 0, 0);
    for (const name of code.samplers ?? []) effect.setTexture(name, null);
    effect.setFloat4("rtIllumination", 1, 0, 0, 0);
  }
}
