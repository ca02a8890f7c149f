/** What happened to a slot. Each kind also counts as the kinds before it. */
export enum Change {
  /** Moved, shown or hidden. */
  Placement,
  /** Anything else about the mesh, including a slot that was filled or emptied. */
  Contents,
  /** Its source is new, or has another shape, material or flags. Logged for one of the source's meshes. */
  Source,
}

const KINDS = 3;

/** The log of a scene's changes. Writing costs the same for any number of readers, which each keep a `ChangeCursor`. */
export class ChangeLog {
  /** The position of the next record. It outgrows 32 bits within hours, so positions are kept as doubles. */
  end: number = 1;
  /** No cursor has read the records from here on, so a slot among them needs no second one. */
  unread: number = 1;
  /** The position of the oldest record in `ring` when it was made. */
  start: number = 1;
  /** The slots of the latest records. Its length is a power of two, and no less than the number of slots. */
  ring = new Int32Array(0);
  /** For each slot and kind, the position of the latest record, or 0. */
  stamps = new Float64Array(0);
  /** For each kind, the position of a record that no cursor had read when that kind was last logged. */
  readonly latest = new Float64Array(KINDS);

  add(slot: number, kind: Change): void {
    if (slot >= this.ring.length) this.resize(2 << (31 - Math.clz32(slot | 32)));
    const { stamps, ring, latest } = this;
    let position = stamps[KINDS * slot];
    if (position < this.unread) ring[(position = this.end++) & (ring.length - 1)] = slot;
    for (let k = 0; k <= kind; k++) stamps[KINDS * slot + k] = latest[k] = position;
  }

  /** Zero forgets everything. */
  resize(slotCount: number): void {
    const stamps = new Float64Array(KINDS * slotCount);
    stamps.set(this.stamps.subarray(0, stamps.length));
    this.stamps = stamps;
    this.ring = new Int32Array(slotCount);
    this.start = this.end;
  }
}

/** One reader's place in the log. A new one has every mesh ahead of it, and none needs disposing. */
export class ChangeCursor {
  /** Filled by `read`. */
  readonly slots: number[] = [];
  private position: number = 1;

  constructor(
    private readonly log: ChangeLog,
    private readonly kind: Change,
  ) {}

  get hasChanges(): boolean {
    return this.log.latest[this.kind] >= this.position;
  }

  /** Moves to the end of the log. */
  skip(): void {
    this.position = this.log.unread = this.log.end;
  }

  /** Moves to the end of the log, lists each slot that has changed once in `slots`, and returns their number. */
  read(): number {
    const { slots, position, kind, hasChanges } = this;
    const { ring, stamps, start, end } = this.log;
    let count = 0;
    this.skip();
    if (!hasChanges) return 0;
    if (position < Math.max(start, end - ring.length)) {
      // The ring has overwritten records that this cursor has not read, but the stamps tell the same.
      for (let slot = 0; slot < ring.length; slot++) if (stamps[KINDS * slot + kind] >= position) slots[count++] = slot;
    } else {
      for (let at = position; at < end; at++) {
        const slot = ring[at & (ring.length - 1)];
        if (stamps[KINDS * slot] === at && stamps[KINDS * slot + kind] >= position) slots[count++] = slot;
      }
    }
    return count;
  }

  /** The same, as an array of its own. */
  take(): number[] {
    return this.slots.slice(0, this.read());
  }
}
