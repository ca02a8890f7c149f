/** Gives each key a small number, which stays the same for as long as the key is in use. */
export class StableIds<Key> {
  /** One more than the largest id so far. */
  limit: number = 0;
  private readonly entries = new Map<Key, { id: number; isUsed: boolean }>();
  private readonly free: number[] = [];

  /** -1 for a key that has none. */
  get(key: Key): number {
    return this.entries.get(key)?.id ?? -1;
  }

  /** Keeps the key through the next `sweep`. */
  use(key: Key): number {
    let entry = this.entries.get(key);
    if (!entry) this.entries.set(key, (entry = { id: this.free.pop() ?? this.limit++, isUsed: true }));
    entry.isUsed = true;
    return entry.id;
  }

  /** Frees the ids of the keys that were not used since the last call. So no id changes hands from one sweep to the next. */
  sweep(onFreed: (id: number) => void): void {
    for (const [key, entry] of this.entries) {
      if (!entry.isUsed) {
        this.entries.delete(key);
        this.free.push(entry.id);
        onFreed(entry.id);
      }
      entry.isUsed = false;
    }
  }
}
