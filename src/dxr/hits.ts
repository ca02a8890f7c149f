export const HIT_WORDS = 8;
export const HIT_BYTES = 32;

/** Word offsets in a hit record. A miss is all zeros, but for `T`, which is -1. */
export enum HitWord {
  T = 0,
  U = 1,
  V = 2,
  PrimitiveIndex = 3,
  GeometryIndex = 4,
  InstanceIndex = 5,
  InstanceId = 6,
  /** The instance's hit group contribution in the low 24 bits, `HitKind` in the high 8. */
  ContributionAndKind = 7,
}

/** HLSL's `HitKind()`, and 0 for a miss. */
export enum HitKind {
  Miss = 0,
  FrontFace = 254,
  BackFace = 255,
}

/** The results of a batch: one 32-byte record for each ray. */
export class Hits {
  readonly count: number;
  private readonly floats: Float32Array;
  private readonly words: Uint32Array;

  constructor(readonly buffer: ArrayBuffer) {
    this.floats = new Float32Array(buffer);
    this.words = new Uint32Array(buffer);
    this.count = buffer.byteLength / HIT_BYTES;
  }

  /** Whether the ray hit a triangle. */
  isHit(ray: number): boolean {
    return this.hitKind(ray) !== HitKind.Miss;
  }

  /** In multiples of the ray's direction; -1 for a miss. */
  t(ray: number): number {
    return this.floats[ray * HIT_WORDS + HitWord.T];
  }

  /** The weight of the triangle's second vertex. */
  u(ray: number): number {
    return this.floats[ray * HIT_WORDS + HitWord.U];
  }

  /** The weight of the triangle's third vertex. */
  v(ray: number): number {
    return this.floats[ray * HIT_WORDS + HitWord.V];
  }

  /** Whether it hit the triangle's front, as its instance's flags define that. */
  frontFace(ray: number): boolean {
    return this.hitKind(ray) === HitKind.FrontFace;
  }

  /** A front face, a back face or a miss. */
  hitKind(ray: number): HitKind {
    return this.words[ray * HIT_WORDS + HitWord.ContributionAndKind] >>> 24;
  }

  /** The triangle's position within its geometry. */
  primitiveIndex(ray: number): number {
    return this.words[ray * HIT_WORDS + HitWord.PrimitiveIndex];
  }

  /** The geometry's position in its BLAS's inputs. */
  geometryIndex(ray: number): number {
    return this.words[ray * HIT_WORDS + HitWord.GeometryIndex];
  }

  /** The instance's position in the TLAS's inputs. */
  instanceIndex(ray: number): number {
    return this.words[ray * HIT_WORDS + HitWord.InstanceIndex];
  }

  /** The `instanceID` of the instance's desc. */
  instanceID(ray: number): number {
    return this.words[ray * HIT_WORDS + HitWord.InstanceId];
  }

  /** The field of that name in the instance's desc. */
  instanceContributionToHitGroupIndex(ray: number): number {
    return this.words[ray * HIT_WORDS + HitWord.ContributionAndKind] & 0xffffff;
  }
}
