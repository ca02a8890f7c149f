interface Gap {
  start: number;
  end: number;
}

/** First-fit allocation of ranges of numbers. */
export class RangeAllocator {
  /** Everything from here on is free. */
  top: number;
  used: number = 0;
  /** Free ranges below `top`, in order, with none touching. */
  private readonly gaps: Gap[] = [];

  constructor(
    start: number,
    private readonly end: number,
  ) {
    this.top = start;
  }

  /** The start of the range, or null if no gap is large enough. */
  allocate(size: number): number | null {
    const index = this.gaps.findIndex((gap) => gap.end - gap.start >= size);
    if (index < 0 && this.top + size > this.end) return null;
    this.used += size;
    if (index < 0) return (this.top += size) - size;
    const gap = this.gaps[index];
    gap.start += size;
    if (gap.start === gap.end) this.gaps.splice(index, 1);
    return gap.start - size;
  }

  free(start: number, size: number): void {
    if (size === 0) return;
    const { gaps } = this;
    let low = 0;
    for (let high = gaps.length; low < high;) {
      const middle = (low + high) >> 1;
      if (gaps[middle].start < start) low = middle + 1;
      else high = middle;
    }
    const gap = { start, end: start + size };
    if (gaps[low]?.start === gap.end) gap.end = gaps.splice(low, 1)[0].end;
    if (low > 0 && gaps[low - 1].end === start) gap.start = gaps.splice(--low, 1)[0].start;
    if (gap.end === this.top) this.top = gap.start;
    else gaps.splice(low, 0, gap);
    this.used -= size;
  }
}
