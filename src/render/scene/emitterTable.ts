import { thinMatricesOf } from "../../babylon/thinInstances.js";
import { findFlattening } from "../../math/flattening.js";
import { concatenate, determinant, type Numbers } from "../../math/matrices.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import type { GroupTable, Part } from "./groupTable.js";
import { EMITTER, EMITTER_THIN_SHIFT } from "./tableLayout.js";
import type { Block, TableMemory } from "./tableMemory.js";
import { countTriangles } from "../../scene/topology.js";

const WORDS = EMITTER.words;
// Many triangles are written whenever an emitter moves, so the offsets are looked up once.
const offsetOf = (field: string): number => EMITTER.fields[field].offset;
const VECTORS = ["corner", "firstEdge", "secondEdge"].map(offsetOf);
const [CORNER, FIRST_EDGE, SECOND_EDGE] = VECTORS;
const [CDF, GROUP, PRIMITIVE] = ["cdf", "group", "primitive"].map(offsetOf);
/** Bounds the work of moving them. Dimmer meshes beyond it still give light, to the rays that happen to hit them. */
const MAX_TRIANGLES = 2 ** 15;
const MIRRORED_BIT = 2 ** 31;
const combined = new Float64Array(16);

type PlaceVisitor = (world: Numbers, thinIndex: number) => void;

/** Visits each place where the mesh is drawn. */
export function forEachDrawn(entry: MeshEntry | undefined, visit: PlaceVisitor): void {
  if (!entry?.isShown || entry.options.mask === 0) return;
  const matrices = thinMatricesOf(entry.mesh);
  if (!matrices) return visit(entry.world, 0);
  for (let at = 0; at < matrices.length; at += 16) visit(concatenate(matrices, at, entry.world, combined), at / 16);
}

/** The triangles of emissive meshes, to be picked in proportion to their power. */
export class EmitterTable {
  count: number = 0;
  /** The sum of area times luminance. */
  power: number = 0;
  block: Block | null = null;
  private parts: Part[] = [];
  private brightnesses: number[] = [];

  constructor(
    private readonly model: SceneModel,
    private readonly memory: TableMemory,
    private readonly groups: GroupTable,
  ) {}

  update(anchor: readonly number[], moved: ReadonlySet<unknown>): void {
    const parts = this.groups.parts.filter(
      ({ material, blocksLight, shape }) => material.brightness > 0 && blocksLight && shape.data.isReadable,
    );
    const isSame = (part: Part, i: number): boolean =>
      part === this.parts[i] && part.material.brightness === this.brightnesses[i] && !moved.has(part.mesh);
    if (parts.length === this.parts.length && parts.every(isSame)) return;
    for (const part of this.parts) part.isSampled = false;
    this.parts = parts;
    this.brightnesses = parts.map(({ material }) => material.brightness);

    let total = 0;
    for (const part of [...parts].sort((a, b) => b.material.brightness - a.material.brightness)) {
      let count = 0;
      for (const group of part.groups)
        this.forEachPlace(group, () => (count += countTriangles(part.shape.parts[part.index])));
      part.isSampled = total + count <= MAX_TRIANGLES;
      if (part.isSampled) total += count;
    }
    const floats = new Float32Array(total * WORDS);
    this.count = this.power = 0;
    for (const part of parts.filter(({ isSampled }) => isSampled)) {
      for (const group of part.groups)
        this.forEachPlace(group, (world, thinIndex) => this.append(floats, part, group, world, thinIndex, anchor));
    }
    for (let i = 0; i < this.count; i++) floats[i * WORDS + CDF] /= this.power;
    this.block = this.memory.put(floats, this.block);
  }

  /** For a frame in which moves go unheard. */
  invalidate(): void {
    this.brightnesses = [];
  }

  private forEachPlace(group: number, visit: PlaceVisitor): void {
    forEachDrawn(this.model.entryOf(this.groups.hitGroups[group]!.mesh), visit);
  }

  private append(
    floats: Float32Array,
    part: Part,
    group: number,
    m: Numbers,
    thinIndex: number,
    anchor: readonly number[],
  ): void {
    const { shape, index, material } = part;
    const { positions } = shape;
    const { indices, count } = shape.triangles(index);
    const words = new Uint32Array(floats.buffer);
    const isMirrored =
      this.model.sources.get(part.mesh)!.isCounterclockwise !== (determinant(m) < 0 && !findFlattening(m));
    for (let triangle = 0; triangle < count; triangle++) {
      const at = this.count * WORDS;
      for (let corner = 0; corner < 3; corner++) {
        const from = 3 * (indices ? indices[3 * triangle + corner] : shape.parts[index].start + 3 * triangle + corner);
        for (let axis = 0; axis < 3; axis++) {
          const world =
            positions[from] * m[axis] + positions[from + 1] * m[4 + axis] + positions[from + 2] * m[8 + axis];
          floats[at + VECTORS[corner] + axis] =
            world + m[12 + axis] - anchor[axis] - (corner > 0 ? floats[at + CORNER + axis] : 0);
        }
      }
      const cross = (a: number, b: number): number =>
        floats[at + FIRST_EDGE + a] * floats[at + SECOND_EDGE + b] -
        floats[at + FIRST_EDGE + b] * floats[at + SECOND_EDGE + a];
      const power = (Math.hypot(cross(1, 2), cross(2, 0), cross(0, 1)) / 2) * material.brightness;
      if (!(power > 0 && power < 1e30)) continue;
      floats[at + CDF] = this.power += power;
      words[at + GROUP] = group + (isMirrored ? MIRRORED_BIT : 0);
      words[at + PRIMITIVE] = triangle | (thinIndex << EMITTER_THIN_SHIFT);
      this.count++;
    }
  }
}
