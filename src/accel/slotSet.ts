/** A set of small whole numbers that is cheap to fill and to empty. */
export class SlotSet {
  /** The first `size` of these. */
  readonly slots: number[] = [];
  private count: number = 0;
  private members = new Uint8Array(64);

  get size(): number {
    return this.count;
  }

  add(slot: number): void {
    if (slot >= this.members.length) {
      const members = new Uint8Array(2 * slot);
      members.set(this.members);
      this.members = members;
    }
    if (this.members[slot]) return;
    this.members[slot] = 1;
    this.slots[this.count++] = slot;
  }

  clear(): void {
    const { slots, count, members } = this;
    this.count = 0;
    if (16 * count > members.length) members.fill(0);
    else for (let i = 0; i < count; i++) members[slots[i]] = 0;
  }
}
