import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { fail } from "../../dxr/errors.js";

/** The bit of every mesh that blocks light. */
export const ALL_CASTERS = 1;
const MAX_SETS = 31;

/** The meshes that one light's shadow rays see. */
export interface CasterSet {
  /** For `rtTraceShadow`. */
  readonly bits: number;
  /** Call it when the set's members have changed. */
  invalidate(): void;
  dispose(): void;
}

/** Hands out the bits of the hit groups' caster word. */
export class CasterSets {
  version: number = 0;
  private readonly tests = new Map<number, (mesh: AbstractMesh) => boolean>();

  create(includes: (mesh: AbstractMesh) => boolean): CasterSet {
    const { tests } = this;
    if (tests.size === MAX_SETS)
      fail("casters", `at most ${MAX_SETS} lights can have their own list of shadow casters`);
    let bits = 2;
    while (tests.has(bits)) bits *= 2;
    tests.set(bits, includes);
    const invalidate = (): void => void this.version++;
    invalidate();
    return { bits, invalidate, dispose: () => void (tests.get(bits) === includes && tests.delete(bits)) };
  }

  bitsOf(mesh: AbstractMesh): number {
    let result = 0;
    for (const [bits, includes] of this.tests) if (includes(mesh)) result |= bits;
    return result;
  }
}
