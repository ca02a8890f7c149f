/** A workgroup's height. */
const ROWS = 8;
/** Less than this in a frame would save nothing. */
const MIN_COST = 16_384;

/** A pass that can run band by band. */
export interface BandedPass {
  readonly height: number;
  /** Of one row, where a cell of a filter counts as 1. */
  readonly rowCost: number;
  run(firstRow: number, rowCount: number): void;
}

/** Spreads the passes of one frame over several, in their order. */
export class PassQueue {
  private passes: BandedPass[] = [];
  private total: number = 0;
  private nextRow: number = 0;

  get isEmpty(): boolean {
    return this.passes.length === 0;
  }

  add(pass: BandedPass): void {
    if (this.isEmpty) this.total = 0;
    this.passes.push(pass);
    this.total += pass.height * pass.rowCost;
  }

  /** Runs about a share of all that was added, and at least one band. */
  run(share: number): void {
    for (let left = share < 1 ? Math.max(share * this.total, MIN_COST) : Infinity; left > 0 && !this.isEmpty;) {
      const { height, rowCost, run } = this.passes[0];
      const rowCount = Math.min(height - this.nextRow, ROWS * Math.ceil(left / rowCost / ROWS));
      run(this.nextRow, rowCount);
      left -= rowCount * rowCost;
      this.nextRow = (this.nextRow + rowCount) % height;
      if (this.nextRow === 0) this.passes.shift();
    }
  }

  clear(): void {
    this.passes = [];
    this.nextRow = 0;
  }
}
