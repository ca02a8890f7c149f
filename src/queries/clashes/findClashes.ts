import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { SahTrees } from "../../accel/sahTrees.js";
import { finishAsync } from "../../device/cpu/slices.js";
import { finish, type Steps } from "../../device/cpu/steps.js";
import { fail } from "../../dxr/errors.js";
import { checkRadius } from "../checks.js";
import { FILTER_OPTIONS, type OptionTypes } from "../queryOptions.js";
import type { QueryScene } from "../queryScene.js";
import { SceneWalk, type SpatialOptions } from "../sceneWalk.js";
import { ClashTest, type Clash, type ClashRules } from "./clashTest.js";
import { findNearPairs } from "./nearPairs.js";
import { listParts, type Part } from "./parts.js";

/** Options of `FindClashes`. */
export interface ClashOptions extends SpatialOptions {
  /** In world units. Parts that go into each other by no more only touch. Default 0: the rounding of f32. */
  tolerance?: number;
  /** In world units. Parts that are nearer than this are reported too, also those that touch. Default 0: none. */
  clearance?: number;
  /** The meshes to test, shown or not. Default: all that are enabled and visible. */
  meshes?: readonly AbstractMesh[];
  /** Tests `meshes` against these, and not against each other. */
  against?: readonly AbstractMesh[];
}

/** Options of `FindClashesAsync`. */
export interface AsyncClashOptions extends ClashOptions {
  /** Called with the share of the pairs that has been tested, from 0 to 1. */
  onProgress?: (share: number) => void;
  /** Aborting rejects the promise with the signal's reason. */
  signal?: AbortSignal;
}

const OWN_OPTIONS = { tolerance: "number", clearance: "number", meshes: "object", against: "object" };
const OPTIONS = /* @__PURE__ */ Object.assign({}, FILTER_OPTIONS, OWN_OPTIONS);
const ASYNC_OPTIONS = /* @__PURE__ */ Object.assign({}, OPTIONS, { onProgress: "function", signal: "object" });
/** How often `onProgress` is called, at most. */
const PROGRESS_STEPS = 256;

/** All pairs of meshes and thin instances that go into each other by more than a tolerance, the deepest first. */
export function FindClashes(rt: QueryScene, options?: ClashOptions): Clash[] {
  const { parts, rules } = begin(rt, options, OPTIONS);
  return finish(testPairs(rt, parts, finish(findNearPairs(parts, rules.clearance)), rules));
}

/**
 * `FindClashes` in slices, between which the page runs. Parts count where they are at the call. Their vertices and
 * the clip planes are read later.
 */
export async function FindClashesAsync(rt: QueryScene, options?: AsyncClashOptions): Promise<Clash[]> {
  const { parts, rules } = begin(rt, options, ASYNC_OPTIONS);
  const { onProgress, signal } = options ?? {};
  if (signal && typeof signal.throwIfAborted !== "function") fail("signal", "must be an AbortSignal");
  const pairs = await finishAsync(findNearPairs(parts, rules.clearance), signal);
  rt.checkAlive();
  const shapes = new Set(pairs.flatMap((index) => parts[index].entry.source.shape ?? []));
  await orAbort(SahTrees.of(rt.picker.trees).prepareAsync([...shapes]), signal);
  const steps = testPairs(rt, parts, pairs, rules, onProgress);
  const clashes = await finishAsync(whileAlive(rt, steps), signal);
  return clashes.filter(({ a, b }) => !a.mesh.isDisposed() && !b.mesh.isDisposed());
}

function begin(
  rt: QueryScene,
  options: ClashOptions | undefined,
  types: OptionTypes,
): { parts: Part[]; rules: ClashRules } {
  const walk = SceneWalk.begin(rt, options, types);
  try {
    const { query } = walk;
    const rules = {
      tolerance: options?.tolerance ?? 0,
      clearance: options?.clearance ?? 0,
      clipPlanes: query.clipPlanes,
    };
    checkRadius(rules.tolerance, "tolerance");
    checkRadius(rules.clearance, "clearance");
    return { parts: listParts(rt, query, options?.meshes, options?.against), rules };
  } finally {
    walk.end();
  }
}

function* testPairs(
  rt: QueryScene,
  parts: readonly Part[],
  pairs: readonly number[],
  rules: ClashRules,
  onProgress?: (share: number) => void,
): Steps<Clash[]> {
  const test = new ClashTest(rt.picker, rules);
  const clashes: Clash[] = [];
  const period = 2 * Math.ceil(pairs.length / 2 / PROGRESS_STEPS);
  for (let at = 0; at < pairs.length; at += 2) {
    if (at % period === 0) onProgress?.(at / pairs.length);
    yield;
    const clash = yield* test.run(parts[pairs[at]], parts[pairs[at + 1]]);
    if (clash) clashes.push(clash);
  }
  onProgress?.(1);
  return clashes.sort((a, b) => b.depth - a.depth);
}

function* whileAlive<T>(rt: QueryScene, steps: Steps<T>): Steps<T> {
  for (;;) {
    rt.checkAlive();
    const { done, value } = steps.next();
    if (done) return value;
    yield;
  }
}

/** The builds go on, since other queries may wait for them too. */
async function orAbort(work: Promise<void>, signal: AbortSignal | undefined): Promise<void> {
  const done = new AbortController();
  const aborted = new Promise((resolve) => signal?.addEventListener("abort", resolve, { signal: done.signal }));
  await Promise.race([work, aborted]).finally(() => done.abort());
}
