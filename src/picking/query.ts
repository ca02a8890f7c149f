import type { MeshPredicate, TrianglePickingPredicate } from "@babylonjs/core/Culling/ray.core.js";
import { RayFlags } from "../dxr/enums.js";
import { checkInteger } from "../dxr/errors.js";
import { checkRayFlags, type TraceOptions } from "../dxr/rays.js";

/** What a cast sees. */
export interface CastOptions extends TraceOptions {
  /** Passes through texels that the material's alpha test cuts out. */
  alphaTest?: boolean;
  /** Passes through what the clip planes of the scene and of the material remove. */
  clipPlanes?: boolean;
}

export enum QueryKind {
  /** Babylon's picks: its filter, lines and points too. */
  Pick,
  /** The same, for the nearest hit on each mesh and thin instance. */
  MultiPick,
  /** Triangles of what is drawn. */
  Cast,
  /** A cast that leaves out the surfaces at its two ends. */
  Occlusion,
}

/** All that one search is asked, but for the ray's origin and direction. */
export class Query {
  kind: QueryKind = QueryKind.Pick;
  /** In multiples of the direction. */
  length: number = NaN;
  /** Passed on to stock code. */
  epsilon: number = NaN;
  /** Only stock code heeds it. The nearest hit costs little more, and lens flares go by its distance. */
  fastCheck: boolean = false;
  mask: number = 0xff;
  flags: number = RayFlags.None;
  alphaTest: boolean = false;
  clipPlanes: boolean = false;
  predicate: MeshPredicate | null = null;
  trianglePredicate: TrianglePickingPredicate | null = null;

  get isPick(): boolean {
    return this.kind <= QueryKind.MultiPick;
  }

  get acceptsAnyHit(): boolean {
    return (this.flags & RayFlags.AcceptFirstHitAndEndSearch) !== 0 && this.kind !== QueryKind.MultiPick;
  }

  reset(kind: QueryKind, options: CastOptions | undefined): void {
    this.kind = kind;
    this.fastCheck = false;
    this.mask = options?.mask === undefined ? 0xff : checkInteger("mask", options.mask, 0xffffffff) & 0xff;
    this.flags = options?.flags === undefined ? RayFlags.None : checkRayFlags(options.flags);
    this.alphaTest = options?.alphaTest === true;
    this.clipPlanes = options?.clipPlanes === true;
    this.predicate = this.trianglePredicate = null;
  }
}
