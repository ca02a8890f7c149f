/** Compares a run of values with the run before it, for state that Babylon changes with no notice. */
export class Trail {
  private readonly values: unknown[] = [];
  /** Apart from the rest, so that they are not boxed. */
  private readonly numbers: number[] = [];
  private valueCount: number = 0;
  private numberCount: number = 0;
  private isChanged: boolean = true;

  add(value: unknown): void {
    const at = this.valueCount++;
    if (at < this.values.length && this.values[at] === value) return;
    this.values[at] = value;
    this.isChanged = true;
  }

  addNumber(value: number): void {
    const at = this.numberCount++;
    if (at < this.numbers.length && this.numbers[at] === value) return;
    this.numbers[at] = value;
    this.isChanged = true;
  }

  addNumbers(values: ArrayLike<number>): void {
    for (let i = 0; i < values.length; i++) this.addNumber(values[i]);
  }

  /** For what cannot be compared. */
  touch(): void {
    this.isChanged = true;
  }

  /** Ends the run, and returns whether it differs. */
  finish(): boolean {
    const { values, numbers, valueCount, numberCount } = this;
    const isChanged = this.isChanged || values.length !== valueCount || numbers.length !== numberCount;
    if (isChanged) [values.length, numbers.length] = [valueCount, numberCount];
    this.valueCount = this.numberCount = 0;
    this.isChanged = false;
    return isChanged;
  }
}
