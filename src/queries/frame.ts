import { invertLinear } from "../math/invert.js";
import { concatenate, determinant, thicken, type Numbers } from "../math/matrices.js";

/**
 * Where a mesh is, as a query sees it. Queries work in the world's axes and units around an origin of their own, so
 * being far from the world's origin costs no precision. Matrices are Babylon's, in doubles.
 */
export class Frame {
  /** From the mesh's space to the query's. */
  readonly matrix = Float64Array.of(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1);
  /** Its translation is the query's origin, in the mesh's space. */
  readonly inverse = this.matrix.slice();
  /** For each of the mesh's axes. No vector's squared length in the world is below its squares weighted by these. */
  readonly weights = Float64Array.of(1, 1, 1);
  determinant: number = 1;
  /** Whether it is the space of a top level, and not of a mesh. */
  isWorld: boolean = false;

  /** For a frame that only ever stands for the world. */
  setOrigin(x: number, y: number, z: number): void {
    const { matrix, inverse } = this;
    this.isWorld = true;
    matrix[12] = -(inverse[12] = x);
    matrix[13] = -(inverse[13] = y);
    matrix[14] = -(inverse[14] = z);
  }

  /** Becomes the space that the matrix at `at` places in `outer`. Returns false if that leaves it no area. */
  place(m: Numbers, at: number, outer: Frame): boolean {
    concatenate(m, at, outer.matrix, this.matrix);
    this.invert();
    return this.findOrigin();
  }

  /** The same in the world's frame, which is only a translation. */
  placeInWorld(m: Numbers, world: Frame): boolean {
    const { matrix } = this;
    // The parts of a model often differ by no more than a translation.
    let isSame = true;
    for (let i = 0; i < 11; i++) {
      if (matrix[i] === m[i]) continue;
      matrix[i] = m[i];
      isSame = false;
    }
    for (let i = 12; i < 15; i++) matrix[i] = m[i] + world.matrix[i];
    if (!isSame) this.invert();
    return this.findOrigin();
  }

  private findOrigin(): boolean {
    const { matrix: m, inverse } = this;
    for (let i = 0; i < 3; i++) {
      inverse[12 + i] = -(m[12] * inverse[i] + m[13] * inverse[4 + i] + m[14] * inverse[8 + i]);
    }
    return Math.abs(inverse[12] + inverse[13] + inverse[14] + this.weights[0]) < Infinity;
  }

  private invert(): void {
    const { matrix: m, inverse, weights } = this;
    const thick = thicken(m, 0);
    if (thick) m.set(thick);
    const ax = m[0], ay = m[1], az = m[2], bx = m[4], by = m[5], bz = m[6], cx = m[8], cy = m[9], cz = m[10]; // prettier-ignore
    invertLinear(m, 0, inverse);
    const volume = (this.determinant = determinant(m));

    // Without shear the weights are the squared scales. With it they shrink by the least eigenvalue of the matrix of
    // cosines between the axes, which has one good lower bound near 1 and another near 0.
    const aa = ax * ax + ay * ay + az * az;
    const bb = bx * bx + by * by + bz * bz;
    const cc = cx * cx + cy * cy + cz * cz;
    const ab = ax * bx + ay * by + az * bz;
    const bc = bx * cx + by * cy + bz * cz;
    const ca = cx * ax + cy * ay + cz * az;
    const perVolume = 1 / (aa * bb * cc);
    const cosines = (ab * ab * cc + bc * bc * aa + ca * ca * bb) * perVolume;
    const share = Math.max(1 - 2 ** -30 - Math.sqrt((4 / 3) * cosines), 0.44 * volume * volume * perVolume);
    weights[0] = aa * share;
    weights[1] = bb * share;
    weights[2] = cc * share;
  }
}
