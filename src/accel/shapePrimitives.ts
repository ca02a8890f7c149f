import { Primitives } from "../bvh/primitives.js";
import type { Indices } from "../scene/geometryData.js";
import type { Shape } from "../scene/shape.js";

/**
 * A shape's triangles as a BVH reads them, with a geometry for each part. All are opaque, as `InputDescriber` has them.
 * @param earlier Of the same shape, whose vertices may have moved since.
 */
export function primitivesOf(shape: Shape, earlier?: Primitives | null): Primitives {
  const { positions, stride } = shape.vertices;
  const { indices, geometries } = earlier ?? locateParts(shape) ?? joinParts(shape);
  return new Primitives(positions, stride, indices, geometries, true);
}

type Corners = Pick<Primitives, "indices" | "geometries">;

/** Null unless the parts follow one another in one array of indices, or in the vertices. */
function locateParts(shape: Shape): Corners | null {
  const lists = shape.parts.map((_, partIndex) => shape.triangles(partIndex));
  const first = lists.find(({ count }) => count > 0)?.indices;
  let end = 0;
  const geometries = [];
  for (const [partIndex, { indices, count }] of lists.entries()) {
    const offset = first && indices && (indices.byteOffset - first.byteOffset) / first.BYTES_PER_ELEMENT;
    const start = count === 0 ? end : (offset ?? shape.parts[partIndex].start);
    if (start < end || (count > 0 && indices?.buffer !== first?.buffer)) return null;
    geometries.push({ start, count, isOpaque: true });
    end = start + 3 * count;
  }
  const View = first?.constructor as new (buffer: ArrayBufferLike, byteOffset: number, length: number) => Indices;
  return { indices: first ? new View(first.buffer, first.byteOffset, end) : null, geometries };
}

function joinParts(shape: Shape): Corners {
  const { positions, stride } = shape.vertices;
  const joined = new (positions.length / stride < 2 ** 16 ? Uint16Array : Uint32Array)(3 * shape.triangleCount);
  let end = 0;
  const geometries = shape.parts.map((part, partIndex) => {
    const { indices, count } = shape.triangles(partIndex);
    const start = end;
    end += 3 * count;
    if (indices) joined.set(indices, start);
    else for (let i = start; i < end; i++) joined[i] = part.start + i - start;
    return { start, count, isOpaque: true };
  });
  return { indices: joined, geometries };
}
