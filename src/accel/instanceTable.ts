import type { Address } from "../dxr/descs.js";
import { INSTANCE_DESC_WORDS, InstanceWord, readAddress, writeAddress } from "../dxr/instanceDescs.js";
import { writeTransform3x4, type Numbers } from "../math/matrices.js";
import { summarizePlaces } from "./places.js";
import { SlotSet } from "./slotSet.js";

/** A smaller table is built anew in about a millisecond, and so keeps no spare descs. */
const MIN_COUNT_FOR_SPARES = 1024;
/** Spares share one corner of the BVH wherever their meshes turn up, so more of them would slow every ray. */
const SPARE_COUNT = 128;
const NO_HIT_GROUP = 0xffffff;

/** The 64-byte descs of a scene's TLAS. */
export class InstanceTable {
  /** `count` and the inactive spares behind them, which let meshes join a large TLAS by an update. */
  readonly capacity: number;
  readonly words: Uint32Array<ArrayBuffer>;
  /** The descs whose values or BLAS have changed since the TLAS was last written. */
  readonly stale = new SlotSet();
  /** How many of them have other values. */
  changeCount: number = 0;
  /** About how many instances have crossed the whole scene since `noteBuild`. Each drags its boxes across it. */
  crossings: number = 0;
  private readonly floats: Float32Array;
  private readonly vacant: number[] = [];
  private squaredSpread: number = 0;
  /** Each translation as of `noteBuild`, then what that instance adds to `crossings`. Null before it. */
  private builtPlaces: Float32Array | null = null;

  constructor(
    public count: number,
    private readonly anchor: Numbers,
  ) {
    this.capacity = count < MIN_COUNT_FOR_SPARES ? count : count + SPARE_COUNT;
    this.words = new Uint32Array(this.capacity * INSTANCE_DESC_WORDS);
    this.floats = new Float32Array(this.words.buffer);
  }

  /** Whether instances may come and go without a new table. */
  get isEditable(): boolean {
    return this.capacity >= MIN_COUNT_FOR_SPARES && 4 * this.vacant.length < this.count;
  }

  /** How many descs `take` can give. */
  get room(): number {
    return this.capacity - this.count + this.vacant.length;
  }

  take(): number {
    return this.count < this.capacity ? this.count++ : this.vacant.pop()!;
  }

  /** Makes a desc inactive, for `take` to give again. */
  vacate(index: number): void {
    const at = index * INSTANCE_DESC_WORDS;
    this.words[at + InstanceWord.IdAndMask] = 0;
    this.words[at + InstanceWord.ContributionAndFlags] = NO_HIT_GROUP;
    writeAddress(this.words, at + InstanceWord.AddressLow, 0);
    this.vacant.push(index);
    this.stale.add(index);
    this.changeCount++;
  }

  noteBuild(): void {
    const { count, floats } = this;
    const places = (this.builtPlaces = new Float32Array(4 * count));
    for (let i = 0; i < count; i++) {
      for (let axis = 0; axis < 3; axis++) places[4 * i + axis] = floats[i * INSTANCE_DESC_WORDS + 4 * axis + 3];
    }
    this.squaredSpread = summarizePlaces(count, (index, axis) => places[4 * index + axis]).spread ** 2;
    this.crossings = 0;
  }

  /** The TLAS has been given every desc. */
  noteWritten(): void {
    this.stale.clear();
    this.changeCount = 0;
  }

  write(index: number, matrix: Numbers, idAndMask: number, contributionAndFlags: number, blas: Address): void {
    const { words, floats, builtPlaces } = this;
    const at = index * INSTANCE_DESC_WORDS;
    const isSame =
      !writeTransform3x4(matrix, this.anchor, floats, at) &&
      words[at + InstanceWord.IdAndMask] === idAndMask >>> 0 &&
      words[at + InstanceWord.ContributionAndFlags] === contributionAndFlags >>> 0 &&
      readAddress(words, at + InstanceWord.AddressLow) === blas;
    if (isSame) return;
    words[at + InstanceWord.IdAndMask] = idAndMask;
    words[at + InstanceWord.ContributionAndFlags] = contributionAndFlags;
    writeAddress(words, at + InstanceWord.AddressLow, blas);
    this.changeCount++;
    if (!builtPlaces) return;
    this.stale.add(index);
    if (4 * index >= builtPlaces.length) return;
    const x = floats[at + 3] - builtPlaces[4 * index];
    const y = floats[at + 7] - builtPlaces[4 * index + 1];
    const z = floats[at + 11] - builtPlaces[4 * index + 2];
    const squared = x * x + y * y + z * z;
    const crossing = squared < this.squaredSpread ? squared / this.squaredSpread : +(squared !== 0);
    this.crossings += crossing - builtPlaces[4 * index + 3];
    builtPlaces[4 * index + 3] = crossing;
  }
}
