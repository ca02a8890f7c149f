import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import { MAX_DEPTH } from "../../../bvh/layout.js";
import { isContextLost } from "../../../babylon/internals.js";
import { glTextureOf } from "../../../babylon/webGlFrame.js";
import { traversalSource } from "../../../device/gpu/trace/traversalSource.js";
import { declareConstants } from "../../../shader/declarations.js";
import type { RayTracing } from "../../../runtime/rayTracing.js";
import type { Backend, KernelResources, OwnImage } from "../backend.js";
import type { MaterialCode } from "../../composite/materialCode.js";
import { CasterSets } from "../../scene/casterSets.js";
import { SceneTables } from "../../scene/sceneTables.js";
import { tracingSource } from "../../shading/shaderSource.js";
import accumulate from "./accumulate.wgsl";
import { GlContext, type GlImage } from "./glContext.js";
import { GlKernel } from "./glKernel.js";
import { GlProgram } from "./glProgram.js";
import { GlTexture } from "./glTexture.js";
import { MaterialTranslations } from "../../composite/materialTranslation.js";
import { QuadTexture, ROW_QUADS } from "./quadTexture.js";
import scene from "./scene.wgsl";
import { ScenePictures } from "./scenePictures.js";
import { TreeTexture } from "./treeTexture.js";

const HEAP = { name: "rtHeap", element: "vec4u", count: 1, elementsPerPage: 2 ** 28 };
/** By the name of a kernel, what replaces the parts of it that need a workgroup. */
const STAND_INS: Record<string, string> = { accumulate };

/** The WGSL that traces the scene. */
function sceneSource(hasAlpha: boolean): string {
  return declareConstants("RT_", { ROW_QUADS }) + traversalSource(HEAP, 2 * MAX_DEPTH, tracingSource(hasAlpha)) + scene;
}

/** Effects on a WebGL2 engine: the CPU's trees in a texture, and WebGPU's shaders translated to GLSL. */
export class WebGlBackend implements Backend {
  readonly language = "glsl";
  readonly context: GlContext;
  readonly tables: SceneTables;
  code: string = sceneSource(false);
  anchor: readonly number[] = [0, 0, 0];
  /** It is empty, since `inGlsl` takes along what it needs. */
  inlineCode: MaterialCode = {};
  /** While there are any, the tables hold what shading a hit needs. */
  shadingUsers: number = 0;
  private hasAlpha: boolean = false;
  private readonly trees: TreeTexture;
  private readonly store: QuadTexture;
  private readonly pictures: ScenePictures;
  private readonly programs = new Map<string, GlProgram>();
  private readonly translations = new MaterialTranslations();
  private building: Promise<unknown> | null = null;
  private buildError: unknown = null;
  private isDisposed: boolean = false;

  constructor(private readonly rt: RayTracing) {
    const context = (this.context = new GlContext(rt.scene.getEngine()));
    this.trees = new TreeTexture(context);
    this.store = new QuadTexture(context);
    this.tables = new SceneTables(rt.model, this.store, new CasterSets());
    this.pictures = new ScenePictures(context, (name, source) => this.programOf(name, source));
  }

  /** The bindings of `code`. */
  get resources(): KernelResources {
    return {
      rtTables: this.tables.header,
      rtTableQuads: this.store.texture,
      rtHeapQuads: this.trees.texture,
      rtAtlas: this.pictures.atlas,
      rtSkyMap: this.pictures.skyMap,
      rtSkyIrradianceMap: this.pictures.skyIrradiance,
    };
  }

  async prepareAsync(): Promise<void> {
    const { batches } = this.rt;
    for (let waiting = batches.prepare(); waiting; waiting = batches.prepare()) {
      await waiting;
      if (this.rt.isDisposed || this.isDisposed) return;
    }
    this.update();
  }

  update(): boolean {
    const { rt, tables, pictures } = this;
    if (this.buildError) throw this.buildError;
    if (isContextLost(rt.scene)) return false;
    const waiting = rt.batches.prepare();
    if (waiting) {
      // While workers build a new mesh's tree, those that were uploaded before still serve.
      this.building ??= waiting.catch((error) => (this.buildError = error)).finally(() => (this.building = null));
      return true;
    }
    const extractor = rt.update();
    this.anchor = extractor.anchor;
    this.trees.update(extractor);
    tables.update(extractor, this.shadingUsers > 0);
    this.store.upload();
    pictures.updateAtlas(tables.materials.tiles);
    pictures.updateSky(tables.sky);
    if (tables.groups.hasAlpha && !this.hasAlpha) {
      this.code = sceneSource((this.hasAlpha = true));
      this.inlineCode = {};
      this.translations.clear();
    }
    return true;
  }

  createKernel(name: string, source: () => string): GlKernel {
    return new GlKernel(this, name, () => source() + (STAND_INS[name] ?? ""));
  }

  createImage(_name: string, width: number, height: number, format: GPUTextureFormat): OwnImage {
    const view = new GlTexture(this.context, format, width, height);
    return { view, dispose: () => view.dispose() };
  }

  imageOf(texture: BaseTexture, layer?: number): GlImage {
    const { TEXTURE_2D, TEXTURE_2D_ARRAY } = this.context.gl;
    const handle = glTextureOf(texture.getInternalTexture()!);
    return { ...texture.getSize(), handle, layer, target: layer === undefined ? TEXTURE_2D : TEXTURE_2D_ARRAY };
  }

  upload(data: ArrayBufferView<ArrayBuffer>): object {
    return data;
  }

  /** Programs are kept by their code, so that an effect that is switched back on finds its own. */
  programOf(name: string, source: string): GlProgram {
    if (!this.programs.has(source)) this.programs.set(source, new GlProgram(this.context, name, source));
    return this.programs.get(source)!;
  }

  inGlsl(code: MaterialCode): MaterialCode {
    return this.translations.find(code, code.tracesRays ? this.code : "");
  }

  bindInline(effect: Effect): void {
    for (const [name, resource] of Object.entries(this.resources)) {
      if (resource instanceof GlTexture) resource.bindTo(effect, name);
      else effect.setUIntArray4(name, resource as Uint32Array);
    }
  }

  dispose(): void {
    this.isDisposed = true;
    const parts = [this.tables, this.trees, this.store, this.pictures, ...this.programs.values(), this.context];
    for (const part of parts) part.dispose();
  }
}
