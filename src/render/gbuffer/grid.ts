/** The pixels that get rays: one in each square of `stride` by `stride`. */
export interface Grid {
  readonly stride: number;
  readonly width: number;
  readonly height: number;
}

/** The finest grid over a view that has at most `maxCells` cells, or else one cell. */
export function planGrid(view: { readonly width: number; readonly height: number }, maxCells: number): Grid {
  for (let stride = 1; ; stride++) {
    const width = Math.ceil(view.width / stride);
    const height = Math.ceil(view.height / stride);
    if (width * height <= Math.max(1, maxCells)) return { stride, width, height };
  }
}
