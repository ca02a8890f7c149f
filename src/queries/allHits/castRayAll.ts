import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import type { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Verdict, type Crossing } from "../../device/cpu/walkRay.js";
import { fail } from "../../dxr/errors.js";
import type { Shape } from "../../scene/shape.js";
import { measureNearMiss } from "../hitFilters.js";
import type { Picker } from "../picker.js";
import { QueryKind, type CastOptions } from "../query.js";
import { CAST_OPTIONS } from "../queryOptions.js";
import { SceneSearch } from "../sceneSearch.js";
import { NEAR_MISS_PENALTY, TIE } from "../shapeSearch.js";
import { MAX_SLACK, Tolerance } from "../tolerance.js";
import { Candidate, chooseLayers } from "./layers.js";

/** Stock code gives only the nearest hit, so it is asked again from this far behind that. */
const STOCK_STEP = 4 * MAX_SLACK;
/** A mesh's own `intersects` may never run out of hits. */
const MAX_STOCK_HITS = 1024;

// No callback runs while this is in use.
const tolerance = /* @__PURE__ */ new Tolerance();
/** Kept for reuse. A callback may start another cast, which needs its own. */
const idleSearches = /* @__PURE__ */ new WeakMap<Picker, AllHitsSearch>();

/** A ray's traversal that no hit shortens. */
class AllHitsSearch extends SceneSearch {
  /** On the current mesh or thin instance. */
  private candidates: Candidate[] = [];
  private found: { order: number; info: PickingInfo }[] = [];

  cast(ray: Ray, options: CastOptions | undefined): PickingInfo[] {
    const { picker, query } = this;
    query.reset(QueryKind.Cast, options, CAST_OPTIONS);
    query.length = ray.length;
    query.epsilon = ray.epsilon;
    this.worldProbe.set(ray.origin, ray.direction);
    if (picker.depth === 0) picker.pickTree.refresh(false);
    this.isOutermost = picker.depth++ === 0;
    try {
      this.run();
      return this.sortHits(ray);
    } finally {
      this.found = [];
      this.candidates = [];
      this.end();
    }
  }

  protected override visitInstance(thinIndex: number): void {
    const { query } = this;
    const { start } = query;
    super.visitInstance(thinIndex);
    // Only stock code sets the best hit.
    for (let count = 1; this.isHit; count++) {
      query.start = this.bestRank + STOCK_STEP / this.worldProbe.speed;
      this.keepBest();
      if (count < MAX_STOCK_HITS && this.tMax >= 0) super.visitInstance(thinIndex);
    }
    query.start = start;
    if (this.candidates.length > 0) this.keepSurfaces();
  }

  protected override visitShape(shape: Shape): void {
    // A shape that turns out to have been edited is visited again.
    if (this.candidates.length > 0) this.candidates = [];
    super.visitShape(shape);
  }

  protected override judge(crossing: Crossing): Verdict {
    const { surface } = this;
    if (this.entry!.source.isTiled && !this.checkPart(crossing.geometryIndex)) return Verdict.Stop;
    surface.t = Math.min(crossing.t, this.query.length);
    surface.u = crossing.u;
    surface.v = crossing.v;
    surface.partIndex = crossing.geometryIndex;
    surface.triangle = crossing.primitiveIndex;
    if (!this.passesFilters(crossing.isClockwise)) return Verdict.Reject;
    const candidate = new Candidate();
    candidate.copy(surface);
    candidate.isNearMiss = crossing.isNearMiss;
    if (crossing.isNearMiss) tolerance.setTriangle(crossing.walk.tree, crossing.slot, this.entry!, surface.thinIndex);
    candidate.counts = !crossing.isNearMiss || measureNearMiss(crossing, this.ray, tolerance) < Infinity;
    this.candidates.push(candidate);
    return candidate.counts && this.query.acceptsAnyHit ? Verdict.Stop : Verdict.Reject;
  }

  /** Keeps one of the candidates for each surface. */
  private keepSurfaces(): void {
    const { candidates, ray } = this;
    const room = this.numbers[8];
    // Along a ray that comes in at a shallow angle, the hits around one edge are this far apart.
    const spread = (NEAR_MISS_PENALTY * room) / ray.speed;
    candidates.sort((a, b) => a.t - b.t);
    for (let first = 0, end = 1; first < candidates.length; first = end++) {
      while (end < candidates.length && candidates[end].t * (1 - TIE) - candidates[end - 1].t <= spread) end++;
      if (end > first + 1) for (const hit of chooseLayers(candidates.slice(first, end), ray, room)) this.keep(hit);
      else if (candidates[first].counts) this.keep(candidates[first]);
    }
    candidates.length = 0;
  }

  private keep(hit: Candidate): void {
    this.best.copy(hit);
    this.keepBest();
  }

  private keepBest(): void {
    this.found.push({ order: this.entry!.order, info: this.describeHit() });
    this.restart();
    if (this.query.acceptsAnyHit) this.tMax = -1;
  }

  /** Ties go as in a cast: to the first mesh, thin instance and face. */
  private sortHits(ray: Ray): PickingInfo[] {
    this.found.sort(({ info: a, order: orderA }, { info: b, order: orderB }) =>
      Math.abs(a.distance - b.distance) > TIE * a.distance
        ? a.distance - b.distance
        : orderA - orderB ||
          a.thinInstanceIndex - b.thinInstanceIndex ||
          a.subMeshId - b.subMeshId ||
          a.faceId - b.faceId,
    );
    let distance = 0;
    return this.found.map(({ info }) => {
      distance = info.distance = Math.max(distance, info.distance);
      info.ray = ray;
      return info;
    });
  }
}

export function castRayAll(picker: Picker, ray: Ray, options: CastOptions | undefined): PickingInfo[] {
  if (!ray?.origin || !ray.direction) fail("ray", "must be a Ray");
  const search = idleSearches.get(picker) ?? new AllHitsSearch(picker, true);
  idleSearches.delete(picker);
  try {
    return search.cast(ray, options);
  } finally {
    idleSearches.set(picker, search);
  }
}
