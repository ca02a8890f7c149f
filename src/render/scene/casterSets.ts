import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";

/** The set of every mesh that blocks light. */
export const ALL_CASTERS = 0;

/** The meshes that one light's shadow rays see. */
export interface CasterSet {
  /** For `rtTraceShadow`: one more than its bit in each hit group's row. */
  readonly index: number;
  /** Call it when the set's members have changed. */
  invalidate(): void;
  dispose(): void;
}

/** Hands out a bit to each set of casters. */
export class CasterSets {
  version: number = 0;
  private readonly tests: (((mesh: AbstractMesh) => boolean) | null)[] = [];

  get bitCount(): number {
    return this.tests.length;
  }

  create(includes: (mesh: AbstractMesh) => boolean): CasterSet {
    const { tests } = this;
    const bit = tests.includes(null) ? tests.indexOf(null) : tests.length;
    tests[bit] = includes;
    const invalidate = (): void => void this.version++;
    invalidate();
    return { index: bit + 1, invalidate, dispose: () => void (tests[bit] === includes && (tests[bit] = null)) };
  }

  bitsOf(mesh: AbstractMesh): number[] {
    return this.tests.flatMap((includes, bit) => (includes?.(mesh) ? bit : []));
  }
}
