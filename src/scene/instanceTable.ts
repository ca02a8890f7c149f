import type { Address } from "../dxr/descs.js";
import { INSTANCE_DESC_WORDS, InstanceWord, writeAddress } from "../dxr/instanceDescs.js";
import { thinMatricesOf } from "../engine/thinInstances.js";
import { concatenate, writeTransform3x4, type Numbers } from "./matrices.js";
import type { Cluster, Placement } from "./placement.js";
import { summarizePlaces } from "./places.js";

const combined = new Float64Array(16);

/** The 64-byte descs of a scene's TLAS. */
export class InstanceTable {
  readonly words: Uint32Array<ArrayBuffer>;
  /** Descs that have been given other values since this was last reset. */
  changeCount: number = 0;
  /** About how many instances have crossed the whole scene since `noteBuild`. Each drags its boxes across it. */
  crossings: number = 0;
  private squaredSpread: number = 0;
  private readonly floats: Float32Array;
  /** The world matrix that each host's thin instances were last written with. */
  private readonly hostMatrices = new Map<Placement, Float64Array>();

  constructor(
    readonly count: number,
    private readonly anchor: Numbers,
  ) {
    this.words = new Uint32Array(count * INSTANCE_DESC_WORDS);
    this.floats = new Float32Array(this.words.buffer);
  }

  noteBuild(): void {
    const translation = (index: number, axis: number): number =>
      this.floats[index * INSTANCE_DESC_WORDS + 4 * axis + 3];
    this.squaredSpread = summarizePlaces(this.count, translation).spread ** 2;
    this.crossings = 0;
  }

  writeCluster(index: number, { origin, mask, flags, address }: Cluster, firstHitGroup: number): void {
    const translation = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, ...origin, 1];
    this.write(index, translation, mask << 24, firstHitGroup | (flags << 24), address);
  }

  /** @param isWhole Rewrites every thin instance, not only those that were edited. */
  writePlacement(placement: Placement, address: Address, isWhole: boolean): void {
    const { entry, firstInstance, mask } = placement;
    const { world } = entry;
    const contributionAndFlags = placement.firstHitGroup | (placement.flags << 24);
    if (!placement.isThin) return this.write(firstInstance, world, mask << 24, contributionAndFlags, address);

    const matrices = thinMatricesOf(entry.mesh)!;
    const isHostStill = this.hostMatrices.get(placement)?.every((value, i) => value === world[i]);
    entry.forEachThinEdit(isHostStill && !isWhole ? placement.thinVersion : -1, placement.count, (first, end) => {
      for (let i = first; i < end; i++) {
        concatenate(matrices, i * 16, world, combined);
        this.write(firstInstance + i, combined, i | (mask << 24), contributionAndFlags, address);
      }
    });
    if (!isHostStill) this.hostMatrices.set(placement, Float64Array.from(world));
    placement.thinVersion = entry.thinVersion;
  }

  private write(index: number, matrix: Numbers, idAndMask: number, contributionAndFlags: number, blas: Address): void {
    const { words, floats } = this;
    const at = index * INSTANCE_DESC_WORDS;
    const x = floats[at + 3], y = floats[at + 7], z = floats[at + 11]; // prettier-ignore
    const isMoved = writeTransform3x4(matrix, this.anchor, floats, at);
    const squaredStep = (floats[at + 3] - x) ** 2 + (floats[at + 7] - y) ** 2 + (floats[at + 11] - z) ** 2;
    if (isMoved && squaredStep !== 0)
      this.crossings += squaredStep < this.squaredSpread ? squaredStep / this.squaredSpread : 1;
    const isSame =
      words[at + InstanceWord.IdAndMask] === idAndMask >>> 0 &&
      words[at + InstanceWord.ContributionAndFlags] === contributionAndFlags >>> 0;
    if (isMoved || !isSame) this.changeCount++;
    words[at + InstanceWord.IdAndMask] = idAndMask;
    words[at + InstanceWord.ContributionAndFlags] = contributionAndFlags;
    writeAddress(words, at + InstanceWord.AddressLow, blas);
  }
}
