import type { Recording } from "./plainBatch.js";

const GROUP_SIZE = 16;
/** A bundle that has been drawn so many times in a row is likely to stay. */
const STEADY_DRAWS = 8;
/** Bounds the time that one frame spends on merging. */
const GROUPS_PER_DRAW = 2;

interface Group {
  readonly bundle: GPURenderBundle;
  /** How many of its members are in the draw, and whether it has been put in. */
  present: number;
  isPlaced: boolean;
  round: number;
}

/** A batch's draws on WebGPU. */
export class Bundle implements Recording {
  readonly fitsAnyCount = false;
  group: Group | null = null;
  /** The draws in which it was first and last seen with no gap. */
  since: number = 0;
  round: number = -1;

  constructor(
    readonly bundle: GPURenderBundle,
    readonly encode: (encoder: GPURenderBundleEncoder) => void,
  ) {}

  dispose(): void {}
}

/** Merges bundles that have stayed as they are, since to execute one costs much more than any draw in it. */
export class BundleMerger {
  private round: number = 0;

  /** What draws the same as `bundles`, in about their order. */
  merge(bundles: readonly Bundle[], startBundle: () => GPURenderBundleEncoder): GPURenderBundle[] {
    const round = ++this.round;
    for (const one of bundles) {
      const { group } = one;
      if (one.round !== round - 1) one.since = round;
      one.round = round;
      if (!group) continue;
      group.present = group.round === round ? group.present + 1 : 1;
      group.round = round;
      group.isPlaced = false;
    }
    const merged: GPURenderBundle[] = [];
    const steady: Bundle[] = [];
    for (const one of bundles) {
      const { group } = one;
      if (group?.present === GROUP_SIZE) {
        if (!group.isPlaced) merged.push(group.bundle);
        group.isPlaced = true;
        continue;
      }
      // A member that comes back later finds no others, and leaves too.
      one.group = null;
      merged.push(one.bundle);
      if (round - one.since >= STEADY_DRAWS && steady.length < GROUPS_PER_DRAW * GROUP_SIZE) steady.push(one);
    }
    while (steady.length >= GROUP_SIZE) {
      const members = steady.splice(0, GROUP_SIZE);
      const encoder = startBundle();
      for (const { encode } of members) encode(encoder);
      const group = { bundle: encoder.finish(), present: 0, isPlaced: false, round };
      for (const member of members) member.group = group;
    }
    return merged;
  }
}
