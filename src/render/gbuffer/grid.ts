import type { Backend, Image } from "../backend/backend.js";

/** The pixels that get rays: one in each square of `stride` by `stride`. */
export interface Grid {
  readonly stride: number;
  readonly width: number;
  readonly height: number;
}

/** A budget beyond this many cells for each pixel counts as that, so that a share of any budget can make a grid coarser. */
const MAX_CELLS_PER_PIXEL = 4;
/** A dispatch of fewer costs no less. */
const MIN_CELLS = 1024;

/** The cells that a share of a budget affords in a picture. */
export function cellsFor(pixelCount: number, budget: number, share: number): number {
  return Math.max(share * Math.min(budget, MAX_CELLS_PER_PIXEL * pixelCount), Math.min(budget, MIN_CELLS));
}

/** The finest grid over a view that has at most `maxCells` cells, or else one cell. */
export function planGrid(view: { readonly width: number; readonly height: number }, maxCells: number): Grid {
  for (let stride = 1; ; stride++) {
    const width = Math.ceil(view.width / stride);
    const height = Math.ceil(view.height / stride);
    if (width * height <= Math.max(1, maxCells)) return { stride, width, height };
  }
}

/** The workgroups that cover a grid or a view, for a kernel whose workgroup is `groupWidth` by 8. */
export function groupsOver({ width, height }: Omit<Grid, "stride">, groupWidth: number = 8): [number, number] {
  return [Math.ceil(width / groupWidth), Math.ceil(height / 8)];
}

/** Images with one texel for each cell of a grid, made when first asked for by name. */
export class GridImages {
  private readonly images = new Map<string, Image>();

  constructor(
    private readonly backend: Backend,
    readonly grid: Grid,
  ) {}

  get(name: string, format: GPUTextureFormat = "rgba16float"): object {
    if (!this.images.has(name)) this.images.set(name, this.backend.createImage(name, { ...this.grid, format }));
    return this.images.get(name)!.view;
  }

  dispose(): void {
    for (const image of this.images.values()) image.dispose();
  }
}
