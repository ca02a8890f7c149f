import type { VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import { ToHalfFloat } from "@babylonjs/core/Misc/textureTools.js";
import { readFloats, writeCountOf } from "../../babylon/vertexData.js";
import type { Shape } from "../../scene/shape.js";
import { VERTEX_SIZE_SHIFT, VERTEX_WORDS, VertexFlags } from "./tableLayout.js";
import type { Block, TableMemory } from "./tableMemory.js";

const KINDS = ["normal", "uv", "uv2", "color", "tangent", "instanceColor"];

/** A shape's attributes in the table. */
export class ShapeVertices {
  vertices: Block | null = null;
  thinColors: Block | null = null;
  /** By part; null where vertices are taken in order. */
  indices: (Block | null)[] = [];
  /** `VertexFlags`, and the size of a vertex. */
  format: number = 0;
  attributes: (VertexBuffer | null)[] = [];
  /** The geometry's own record of its attributes. Null if they can be written, or if it has a pose. */
  fixed: Record<string, VertexBuffer | undefined> | null = null;
  version: number = -1;
  /** Counts the times that it was stored, perhaps somewhere else. */
  writeCount: number = 0;
  usedAt: number = 0;
  /** It is kept until its first use. */
  isEarly: boolean = false;

  /** The word at which a part's indices count from. */
  firstVertexWord(shape: Shape, partIndex: number): number {
    const skipped = this.indices[partIndex] ? 0 : shape.parts[partIndex].start;
    return (this.vertices?.start ?? 0) + skipped * (this.format >> VERTEX_SIZE_SHIFT);
  }
}

/** Two 16-bit coordinates on an octahedron. */
function packNormal(x: number, y: number, z: number): number {
  const scale = 1 / (Math.abs(x) + Math.abs(y) + Math.abs(z));
  const u = z >= 0 ? x * scale : (1 - Math.abs(y * scale)) * (x < 0 ? -1 : 1);
  const v = z >= 0 ? y * scale : (1 - Math.abs(x * scale)) * (y < 0 ? -1 : 1);
  return (Math.round(u * 32767) & 0xffff) | (Math.round(v * 32767) << 16);
}

function packColors(
  attribute: VertexBuffer,
  colors: Float32Array,
  words: Uint32Array,
  first: number,
  stride: number,
): void {
  const hasAlpha = attribute.getSize() > 3;
  for (let from = 0, at = first; from < colors.length; from += 4, at += stride) {
    words[at] = ToHalfFloat(colors[from] || 0) | (ToHalfFloat(colors[from + 1] || 0) << 16);
    words[at + 1] = ToHalfFloat(colors[from + 2] || 0) | (ToHalfFloat(hasAlpha ? colors[from + 3] || 0 : 1) << 16);
  }
}

/** Normals, tangents, texture coordinates, colours and indices. Positions are not here: a hit finds them in the BLAS. */
export class VertexTable {
  private readonly shapes = new Map<Shape, ShapeVertices>();
  private round: number = 1;
  private isChanged: boolean = false;

  constructor(private readonly memory: TableMemory) {}

  /** Keeps the shape through the next `update`. Null if the CPU has no copy of it. */
  use(shape: Shape): ShapeVertices | null {
    const { data } = shape;
    let entry = this.shapes.get(shape);
    if (!entry) {
      if (!data.isReadable) return null;
      this.shapes.set(shape, (entry = new ShapeVertices()));
    }
    if (entry.usedAt === this.round) return entry;
    entry.usedAt = this.round;
    entry.isEarly = false;
    let version = shape.pose ? data.version : 0;
    let isReplaced = false;
    for (let i = 0; i < KINDS.length; i++) {
      const attribute = data.geometry.getVertexBuffer(KINDS[i]) ?? null;
      isReplaced ||= attribute !== entry.attributes[i];
      entry.attributes[i] = attribute;
      if (attribute) version += writeCountOf(attribute);
    }
    if (isReplaced || version !== entry.version) this.write(shape, entry);
    entry.version = version;
    const isFixed = !shape.pose && !entry.attributes.some((attribute) => attribute?.isUpdatable());
    entry.fixed = isFixed ? data.geometry.getVertexBuffers() : null;
    return entry;
  }

  /** A quicker `use`, for what the last one gave. Returns false, and does nothing, if that may have changed. */
  keep(entry: ShapeVertices): boolean {
    const { fixed, attributes, usedAt } = entry;
    if (!fixed || usedAt < this.round - 1) return false;
    for (let i = 0; i < KINDS.length; i++) if ((fixed[KINDS[i]] ?? null) !== attributes[i]) return false;
    entry.usedAt = this.round;
    return true;
  }

  /** Writes a shape that a later update will use. */
  preload(shape: Shape): ShapeVertices | null {
    const entry = this.shapes.get(shape) ?? this.use(shape);
    return entry && Object.assign(entry, { usedAt: 0, isEarly: true });
  }

  /** Drops the shapes that were not used, and returns whether any of the others were written. */
  update(): boolean {
    for (const [shape, { usedAt, isEarly, vertices, thinColors, indices }] of this.shapes) {
      if (usedAt === this.round || (isEarly && shape.users > 0)) continue;
      for (const block of [vertices, thinColors, ...indices]) this.memory.free(block);
      this.shapes.delete(shape);
    }
    const { isChanged } = this;
    this.isChanged = false;
    this.round++;
    return isChanged;
  }

  private write(shape: Shape, entry: ShapeVertices): void {
    const { memory } = this;
    const { vertexCount } = shape.data;
    const [normals, uvs, secondUvs, colors, tangents] = [3, 2, 2, 4, 4].map((size, i) => {
      const attribute = entry.attributes[i];
      return attribute && !attribute.getIsInstanced() ? readFloats(attribute, size, vertexCount) : null;
    });
    const restPositions = shape.pose && normals && shape.data.positions;
    const given = {
      Normal: normals,
      Uv: uvs,
      SecondUv: secondUvs,
      Color: colors,
      RestPosition: restPositions,
      Tangent: normals && tangents,
    };
    const names = (Object.keys(given) as (keyof typeof given)[]).filter((name) => given[name]);
    const stride = names.reduce((sum, name) => sum + VERTEX_WORDS[name], 0);
    const words = new Uint32Array(stride * vertexCount);
    const floats = new Float32Array(words.buffer);
    let first = 0;
    for (const name of names) {
      const values = given[name]!;
      const size = VERTEX_WORDS[name];
      if (name === "Color") {
        packColors(entry.attributes[3]!, values, words, first, stride);
      } else if (name === "Normal") {
        for (let i = 0; i < vertexCount; i++)
          words[i * stride] = packNormal(values[3 * i], values[3 * i + 1], values[3 * i + 2]);
      } else if (name === "Tangent") {
        for (let i = 0; i < vertexCount; i++)
          words[i * stride + first] =
            (packNormal(values[4 * i], values[4 * i + 1], values[4 * i + 2]) & ~1) | +(values[4 * i + 3] < 0);
      } else {
        for (let i = 0; i < vertexCount; i++) {
          for (let k = 0; k < size; k++) floats[first + i * stride + k] = values[i * size + k] || 0;
        }
      }
      first += size;
    }
    entry.vertices = memory.put(words, entry.vertices);
    for (let part = entry.indices.length; part < shape.parts.length && stride > 0; part++) {
      const { indices } = shape.triangles(part);
      entry.indices[part] = indices && memory.put(indices instanceof Uint32Array ? indices : Uint32Array.from(indices));
    }
    entry.format = names.reduce((flags, name) => flags | VertexFlags[name], stride << VERTEX_SIZE_SHIFT);
    this.writeThinColors(entry);
    entry.writeCount++;
    this.isChanged = true;
  }

  private writeThinColors(entry: ShapeVertices): void {
    const attribute = entry.attributes[5];
    const stored = (attribute?.getData() as Float32Array | null)?.length ?? 0;
    const colors = stored > 0 && attribute && readFloats(attribute, 4, Math.floor(stored / attribute.getSize()));
    if (colors) {
      const words = new Uint32Array(colors.length / 2);
      packColors(attribute, colors, words, 0, 2);
      entry.thinColors = this.memory.put(words, entry.thinColors);
    } else {
      this.memory.free(entry.thinColors);
      entry.thinColors = null;
    }
  }
}
