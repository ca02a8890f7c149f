import type { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import type { ThinEngine } from "@babylonjs/core/Engines/thinEngine.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import { glOf } from "../../babylon/webGlFrame.js";
import type { Batch, Painter, Recording } from "./plainBatch.js";
import { Culling, type Look } from "./plainLook.js";
import type { Part } from "./plainMesh.js";
import { Feature, glslOf, MAP_NAMES } from "./plainShader.js";

const SAMPLED_BY = [Feature.AlphaMap, Feature.NormalMap, Feature.RoughnessMap, Feature.Skinned];
const PLACE_NAMES = ["place0", "place1", "place2"];

/** A variant of the shader, and what its uniforms hold. */
interface Program {
  readonly effect: Effect;
  /** The samplers that this variant never reads. */
  readonly unused: string[];
  camera: Uint32Array | null;
  look: Uint32Array | null;
  likeness: number;
}

interface Draw {
  readonly part: Part;
  readonly program: Program;
  readonly vertices: WebGLVertexArrayObject;
  readonly isClockwise: boolean;
}

class Draws implements Recording {
  readonly fitsAnyCount = true;

  constructor(
    private readonly engine: ThinEngine,
    readonly list: Draw[],
  ) {}

  dispose(): void {
    for (const { vertices } of this.list) this.engine.releaseVertexArrayObject(vertices);
  }
}

/** Draws on WebGL2, through the engine's lowest calls, so that its cache of the context's state stays right. */
export class GlPainter implements Painter {
  private readonly engine: ThinEngine;
  private readonly programs = new Map<number, Program>();

  constructor(
    engine: AbstractEngine,
    private readonly compiler: { waitFor(effect: Effect): void },
  ) {
    this.engine = engine as ThinEngine;
  }

  prepare({ features, attributes }: Part): boolean {
    if (!this.programs.has(features)) {
      const names = [...attributes.map(([name]) => name), ...PLACE_NAMES];
      const samplers = [...MAP_NAMES, "rtBones"];
      const effect = this.engine.createEffect(glslOf(features, names), names, ["rtCamera", "rtLook"], samplers);
      this.compiler.waitFor(effect);
      const unused = samplers.filter((_, i) => !(features & SAMPLED_BY[i]));
      this.programs.set(features, { effect, unused, camera: null, look: null, likeness: NaN });
    }
    return this.programs.get(features)!.effect.isReady();
  }

  record(batch: Batch): Recording {
    const { engine } = this;
    const { parts, indices } = batch.source;
    const draws = parts.map((part) => {
      const program = this.programs.get(part.features)!;
      const attributes = Object.fromEntries(batch.attributesOf(part));
      const vertices = engine.recordVertexArrayObject(attributes, indices, program.effect);
      return { part, program, vertices, isClockwise: batch.isClockwise(part) };
    });
    return new Draws(engine, draws);
  }

  updateLook(): void {}

  dropLook(): void {}

  draw(batches: readonly Batch[], camera: Uint32Array, target: RenderTargetTexture, isAlone: boolean): void {
    const { engine } = this;
    if (isAlone) {
      engine.bindFramebuffer(target.renderTarget!, 0, undefined, undefined, true);
      engine.clear(target.clearColor, true, true, true);
    }
    engine.setDepthBuffer(true);
    // Other cameras' painters share the engine's programs.
    for (const program of this.programs.values()) Object.assign(program, { look: null, likeness: NaN });
    let last: Draw | undefined;
    for (const { recording, source, instanceCount } of batches) {
      for (const draw of (recording as Draws).list) {
        const { part, program } = draw;
        const { look, start, count } = part;
        const isOtherProgram = program !== last?.program;
        if (isOtherProgram) this.enable(program);
        if (program.camera !== camera) program.effect.setUIntArray4("rtCamera", (program.camera = camera));
        if (isOtherProgram || look !== last!.part.look) this.bindLook(program, look);
        if (source.bones) program.effect.setTexture("rtBones", source.bones);
        if (look.culling !== last?.part.look.culling || draw.isClockwise !== last.isClockwise) {
          engine.setState(look.culling !== Culling.None, 0, false, draw.isClockwise, look.culling !== Culling.Front);
        }
        engine.bindVertexArrayObject(draw.vertices, source.indices);
        if (source.indices) engine.drawElementsType(Constants.MATERIAL_TriangleFillMode, start, count, instanceCount);
        else engine.drawArraysType(Constants.MATERIAL_TriangleFillMode, start, count, instanceCount);
        last = draw;
      }
    }
    target.getScene()!.resetCachedMaterial();
    if (!isAlone) return;
    const gl = glOf(engine);
    gl.invalidateFramebuffer(gl.FRAMEBUFFER, [gl.DEPTH_ATTACHMENT, gl.STENCIL_ATTACHMENT]);
    // This also puts the viewport back, which the scene does only if a target is still bound.
    engine.restoreDefaultFramebuffer();
  }

  dispose(): void {
    for (const { effect } of this.programs.values()) effect.dispose();
  }

  private enable({ effect, unused }: Program): void {
    this.engine.enableEffect(effect);
    // A compiler may keep them, and their units may hold textures of another kind.
    for (const name of unused) effect.setTexture(name, null);
  }

  private bindLook(program: Program, { uniforms, likeness, desc }: Look): void {
    if (likeness === program.likeness) return;
    if (uniforms !== program.look) program.effect.setUIntArray4("rtLook", uniforms);
    program.look = uniforms;
    program.likeness = likeness;
    desc.maps.forEach((texture, slot) => texture && program.effect.setTexture(MAP_NAMES[slot], texture));
  }
}
