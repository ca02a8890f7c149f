/** Short runs of doubles in one array, where equal runs are stored once. */
export class NumberPool {
  numbers: Float64Array = new Float64Array(64);
  length: number = 0;
  private readonly startsByHash = new Map<number, number>();

  /** Returns where the run starts. */
  add(run: Float64Array): number {
    const hash = run.reduce((sum, value, i) => sum + value * Math.sqrt(i + 2), 0);
    const known = this.startsByHash.get(hash);
    if (known !== undefined && this.holds(known, run)) return known;
    const start = this.length;
    if ((this.length += run.length) > this.numbers.length) {
      const numbers = new Float64Array(2 * this.length);
      numbers.set(this.numbers);
      this.numbers = numbers;
    }
    this.numbers.set(run, start);
    this.startsByHash.set(hash, start);
    return start;
  }

  holds(start: number, run: Float64Array): boolean {
    return start + run.length <= this.length && run.every((value, i) => value === this.numbers[start + i]);
  }

  /** After the last `add`. */
  trim(): void {
    this.numbers = this.numbers.slice(0, this.length);
    this.startsByHash.clear();
  }
}
