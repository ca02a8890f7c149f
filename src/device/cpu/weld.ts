import { Primitives } from "../../bvh/primitives.js";
import { arrayBytes } from "./primitiveCopies.js";

/** The same triangles with one vertex for each distinct position, if that is smaller. They can no longer be updated. */
export function weld(primitives: Primitives): Primitives {
  const { positions, indices, geometries } = primitives;
  const bits = new Int32Array(positions.buffer, positions.byteOffset, positions.length);
  const welded = new Int32Array(bits.length);
  const numbers = new Uint32Array(bits.length / 3);
  /** An open hash table of where vertices end in `welded`. At most half of it fills. */
  const table = new Int32Array(2 ** (33 - Math.clz32(numbers.length)));
  const shift = Math.clz32(table.length - 1);
  let length = 0;
  for (let vertex = 0; vertex < numbers.length; vertex++) {
    const x = bits[3 * vertex], y = bits[3 * vertex + 1], z = bits[3 * vertex + 2]; // prettier-ignore
    let place = mix(z ^ mix(y ^ mix(x))) >>> shift;
    let end = table[place];
    while (end !== 0 && (welded[end - 3] !== x || welded[end - 2] !== y || welded[end - 1] !== z)) {
      end = table[(place = (place + 1) & (table.length - 1))];
    }
    if (end === 0) {
      welded[length++] = x;
      welded[length++] = y;
      welded[length++] = z;
      end = table[place] = length;
    }
    numbers[vertex] = end / 3 - 1;
  }
  const corners = new (length <= 3 * 2 ** 16 ? Uint16Array : Uint32Array)(indices?.length ?? numbers.length);
  if (4 * length + corners.byteLength >= arrayBytes(primitives)) return primitives;
  for (let i = 0; i < corners.length; i++) corners[i] = numbers[indices ? indices[i] : i];
  return new Primitives(new Float32Array(welded.buffer.slice(0, 4 * length)), 3, corners, geometries, false);
}

/** Round numbers differ only in their high bits, so those are folded down first. */
export function mix(word: number): number {
  return Math.imul(word ^ (word >>> 16), 0x9e3779b1);
}
