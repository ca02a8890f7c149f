import { Section, type TableMemory } from "./tableMemory.js";

/** A row of any number of bits for each hit group. */
export class GroupBits {
  /** The words of a row. */
  stride: number = 0;
  private readonly section: Section;

  constructor(memory: TableMemory) {
    this.section = new Section(memory);
  }

  /** Where it starts in `rtTable`, as of the last `upload`. */
  get firstWord(): number {
    return 4 * this.section.firstQuad;
  }

  /** Every row must be written after a change of `bitCount`. */
  resize(groupCount: number, bitCount: number): void {
    this.stride = Math.ceil(bitCount / 32);
    this.section.reserve(groupCount * this.stride);
  }

  /** A row that has the given bits set. */
  rowOf(bits: Iterable<number>): number[] {
    const row = Array<number>(this.stride).fill(0);
    for (const bit of bits) row[bit >> 5] |= 1 << bit;
    return row;
  }

  write(group: number, row: readonly number[]): void {
    row.forEach((word, i) => this.section.setWord(group * this.stride + i, word));
  }

  /** Returns whether any bit has changed since the last call. */
  upload(): boolean {
    return this.section.upload();
  }
}
