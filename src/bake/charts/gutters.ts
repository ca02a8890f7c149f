// The distances, in texels, that keep the promise of `AtlasPlan`.

/** A chart is stretched to whole texels, and has a ring of this many round it. Both together are its cell. */
export const GUTTER = 1;
export const MIN_CELL_AREA = (1 + 2 * GUTTER) ** 2;
/** Charts this far apart are safe wherever the texels fall: 1 + √2, and a little for rounded coordinates. */
export const SAFE_GAP = 2.55;
/** An enlarged place has its cells off the grid, so it must be enlarged by this much or not at all. */
export const MIN_ENLARGEMENT = SAFE_GAP / (2 * GUTTER);
