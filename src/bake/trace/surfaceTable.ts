import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { SceneLayout } from "../../accel/sceneLayout.js";
import type { Steps } from "../../device/cpu/steps.js";
import { mebibytes, RAISE_LIMITS, roundUp } from "../../device/gpu/webgpu.js";
import { CapacityError } from "../../dxr/errors.js";
import { writeTransform3x4 } from "../../math/matrices.js";
import type { Backend, QuadArray } from "../../render/backend/backend.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import { pack, recordOf } from "../../shader/records.js";
import type { AtlasPlan } from "../charts/atlasPlan.js";
import type { Surface } from "../receivers.js";
import { listReversed } from "../triangles.js";
import surfacesModule from "./surfaces.wgsl";

const USE = recordOf(surfacesModule, "Use");
const USE_WORDS = roundUp(USE.words, 4);
const VERTEX_WORDS = 6;
/** `RT_NO_GROUP`, for a part that rays do not see. */
const NO_GROUP = 0xffffffff;

/** The receivers as surfaces.wgsl reads them: first the uses, then the meshes' parts, then the geometries. */
export class SurfaceTable {
  private readonly memory: QuadArray;
  /** Where each mesh's parts are, from the start of all parts. */
  private readonly partStarts = new Map<MeshEntry, number>();
  private readonly useWords: number;
  private partWords: number = 0;
  private hitGroups: unknown = null;

  constructor(
    backend: Backend,
    private readonly surfaces: readonly Surface[],
  ) {
    this.memory = backend.createQuads("surfaces");
    this.useWords = USE_WORDS * surfaces.reduce((sum, { uses }) => sum + uses.length, 0);
    for (const { entry } of surfaces.flatMap(({ uses }) => uses)) {
      if (this.partStarts.has(entry)) continue;
      this.partStarts.set(entry, this.partWords);
      this.partWords += 2 * entry.source.shape!.parts.length;
    }
    const { capacity } = this.memory;
    const bytes = 4 * surfaces.reduce((sum, surface) => sum + wordsOf(surface), this.firstGeometryWord);
    if (bytes > capacity) {
      this.dispose();
      const room = `${mebibytes(bytes)}, and this device binds ${mebibytes(capacity)}`;
      throw new CapacityError(`The meshes to bake take ${room}. Leave some out with predicate. ${RAISE_LIMITS}`);
    }
    this.memory.reserve(bytes);
  }

  get binding(): object {
    return this.memory.resources.surfaces0;
  }

  private get firstGeometryWord(): number {
    return roundUp(this.useWords + this.partWords, 4);
  }

  *write({ layouts, texelsPerUnit }: AtlasPlan, anchor: readonly number[]): Steps {
    const records = new Uint32Array(this.useWords);
    const rows = new Float32Array(12);
    let [triangles, at] = [this.firstGeometryWord, 0];
    for (const [i, surface] of this.surfaces.entries()) {
      this.memory.write(4 * triangles, toWords(surface, layouts[i].charts));
      const vertices = triangles + (4 * surface.indices.length) / 3;
      for (const { entry, matrix } of surface.uses) {
        writeTransform3x4(matrix, anchor, rows, 0);
        const parts = this.useWords + this.partStarts.get(entry)!;
        const partCount = entry.source.shape!.parts.length;
        records.set(pack(USE, { rows, vertices, triangles, parts, partCount, texelSize: 1 / texelsPerUnit }), at);
        at += USE_WORDS;
      }
      triangles += wordsOf(surface);
      yield;
    }
    this.memory.write(0, records);
  }

  /** Hit groups are numbered anew when other meshes come and go. */
  follow({ hitGroups }: SceneLayout): void {
    if (hitGroups === this.hitGroups) return;
    this.hitGroups = hitGroups;
    const numbers = new Map<AbstractMesh, number[]>();
    hitGroups.forEach((group, index) => {
      if (!group) return;
      if (!numbers.has(group.mesh)) numbers.set(group.mesh, []);
      numbers.get(group.mesh)![group.partIndex] = index;
    });
    const words = new Uint32Array(this.partWords);
    for (const [entry, start] of this.partStarts) {
      const reversed = listReversed(entry);
      const parts = entry.source.shape!.parts.map((part, i) => [
        2 * Math.floor(part.start / 3) + +reversed[i],
        numbers.get(entry.mesh)?.[i] ?? NO_GROUP,
      ]);
      words.set(parts.sort(([a], [b]) => a - b).flat(), start);
    }
    this.memory.write(4 * this.useWords, words);
  }

  dispose(): void {
    this.memory.dispose();
  }
}

function wordsOf({ indices, positions }: Surface): number {
  return roundUp((4 * indices.length + VERTEX_WORDS * positions.length) / 3, 4);
}

/** Each triangle's corners and its chart, and then each vertex's position and normal. */
function toWords(surface: Surface, charts: Uint32Array): Uint32Array {
  const { indices, positions, normals } = surface;
  const words = new Uint32Array(wordsOf(surface));
  for (let i = 0; i < indices.length; i++) words[i + Math.floor(i / 3)] = indices[i];
  for (let triangle = 0; triangle < charts.length; triangle++) words[4 * triangle + 3] = charts[triangle];
  const floats = new Float32Array(words.buffer, 16 * charts.length);
  for (let i = 0; i < positions.length; i++) {
    const at = 2 * i - (i % 3);
    floats[at] = positions[i];
    floats[at + 3] = normals?.[i] || 0;
  }
  return words;
}
