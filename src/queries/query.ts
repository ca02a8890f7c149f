import type { MeshPredicate, TrianglePickingPredicate } from "@babylonjs/core/Culling/ray.core.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { RayFlags } from "../dxr/enums.js";
import { isBackdrop } from "../scene/backdrop.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { checkOptions, type OptionTypes, type QueryOptions } from "./queryOptions.js";

/** What a cast sees: it honours every one of the options. */
export type CastOptions = QueryOptions;

export enum QueryKind {
  /** Babylon's picks: its filter, lines and points too. */
  Pick,
  /** The same, for the nearest hit on each mesh and thin instance. */
  MultiPick,
  /** Triangles of what is drawn. Spatial queries see the same. */
  Cast,
  /** A cast that leaves out the surfaces at its two ends. */
  Occlusion,
}

/** What one traversal is asked, apart from its ray or region. */
export class Query {
  kind: QueryKind = QueryKind.Pick;
  /** In multiples of the direction. */
  length: number = NaN;
  /** Where the ray starts, in the same measure. */
  start: number = NaN;
  minDistance: number = NaN;
  /** Passed on to stock code. */
  epsilon: number = NaN;
  /** Only stock code heeds it. The nearest hit costs little more, and lens flares go by its distance. */
  fastCheck: boolean = false;
  mask: number = 0xff;
  flags: number = RayFlags.None;
  alphaTest: boolean = false;
  clipPlanes: boolean = false;
  includeHidden: boolean = false;
  /** That of the options, which narrows what is seen. */
  filter: MeshPredicate | null = null;
  /** That of a pick, which replaces Babylon's filter. */
  predicate: MeshPredicate | null = null;
  trianglePredicate: TrianglePickingPredicate | null = null;

  get isPick(): boolean {
    return this.kind <= QueryKind.MultiPick;
  }

  get acceptsAnyHit(): boolean {
    return (this.flags & RayFlags.AcceptFirstHitAndEndSearch) !== 0 && this.kind !== QueryKind.MultiPick;
  }

  /** The mesh filter of every query. */
  sees(entry: MeshEntry): boolean {
    const { mesh, options } = entry;
    if ((options.mask & this.mask) === 0) return false;
    if (this.predicate || this.includeHidden ? mesh.isBlocked : !entry.isShown) return false;
    if (this.isPick ? !this.predicate && !mesh.isPickable : isBackdrop(entry)) return false;
    return this.accepts(mesh, -1);
  }

  /** Asks the predicates about a mesh, with -1, or about one of its thin instances. */
  accepts(mesh: AbstractMesh, thinIndex: number): boolean {
    const { predicate, filter } = this;
    return (!predicate || predicate(mesh, thinIndex)) && (!filter || filter(mesh, thinIndex));
  }

  /** @param types The options that the query honours. */
  reset(kind: QueryKind, options: QueryOptions | undefined, types: OptionTypes): void {
    checkOptions(options, types);
    this.kind = kind;
    this.fastCheck = false;
    this.mask = options?.mask ?? 0xff;
    this.flags = options?.flags ?? RayFlags.None;
    this.start = 0;
    this.minDistance = options?.minDistance ?? 0;
    this.includeHidden = options?.includeHidden === true;
    this.filter = options?.predicate ?? null;
    this.alphaTest = options?.alphaTest === true;
    this.clipPlanes = options?.clipPlanes === true;
  }
}
