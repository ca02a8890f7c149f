// Where the probes are. Nothing here depends on the graphics API.

/** Texels along a side of a probe's two maps. Both are odd and include their edges, so the axes fall on texels. */
export const LIGHT_SIDE = 7;
export const DEPTH_SIDE = 13;
/** Probes in one row of the texture. It holds all depth maps, then all light maps, then one texel of state for each. */
export const PROBES_PER_ROW = 64;
export const MAX_CASCADES = 3;
export const CASCADE_QUADS = 5;
/** The size of the uniform array that `write` fills; probeLookup.wgsl reads it. */
export const VOLUME_QUADS = 1 + MAX_CASCADES * CASCADE_QUADS;
/** A slot's cell is told from those that it held before by its number of laps around the cascade, modulo this. */
export const LAPS = 8;

const PROBES_PER_CASCADE = 4096;
const MAX_PER_AXIS = 128;
/** The default spacing near the camera: a share of the typical mesh, but no less than 60 cm, if the unit is a metre. */
const MIN_SPACING = 0.6;
const PROBES_PER_MESH = 8;
/** A finer cascade must gain at least this factor, and one in between is added beyond the larger. */
const MIN_STEP = 1.6;
const MAX_STEP = 5;
const AXES = [0, 1, 2];
const UNBOUNDED = 1e9;

/** A box of probes on a lattice. One that is smaller than the scene slides along its lattice with the camera. */
interface Cascade {
  spacing: number;
  /** Of the lattice over the whole scene: its first point and its numbers of points. */
  origin: number[];
  span: number[];
  counts: number[];
  firstProbe: number;
}

const product = (values: number[]): number => values[0] * values[1] * values[2];

/** With a layer outside each face, half a spacing away or less, so that the outermost walls lie between probes. */
function spanOf(sides: number[], spacing: number): number[] {
  return sides.map((side) => Math.ceil(side / spacing + 0.5) + 1);
}

function fitSpacing(sides: number[]): number {
  let spacing = (Math.max(...sides) || 1) / (MAX_PER_AXIS - 3);
  while (product(spanOf(sides, spacing)) > PROBES_PER_CASCADE) spacing *= 1.01;
  return spacing;
}

/** The cascades for one box, from the finest to the one that covers it all. */
export class ProbeVolume {
  readonly cascades: Cascade[] = [];
  readonly probeCount: number = 0;
  readonly width: number = PROBES_PER_ROW * DEPTH_SIDE;
  readonly height: number;
  private readonly rows: number;

  /** @param spacing Near the camera; null to derive it from `meshSize`. */
  constructor(
    readonly bounds: ArrayLike<number>,
    meshSize: number,
    spacing: number | null,
  ) {
    const sides = AXES.map((axis) => bounds[axis + 3] - bounds[axis]);
    const coarse = Math.max(fitSpacing(sides), spacing ?? 0);
    const fine = spacing ?? Math.max(MIN_SPACING, meshSize / PROBES_PER_MESH);
    const spacings = [coarse];
    if (coarse > fine * MAX_STEP) spacings.unshift(Math.min(Math.sqrt(fine * coarse), fine * MAX_STEP));
    if (coarse > fine * (spacing === null ? MIN_STEP : 1)) spacings.unshift(fine);
    for (const step of spacings) {
      const span = spanOf(sides, step);
      let limit = MAX_PER_AXIS;
      while (product(span.map((count) => Math.min(count, limit))) > PROBES_PER_CASCADE) limit--;
      const counts = span.map((count) => Math.min(count, limit));
      const origin = AXES.map((axis) => bounds[axis] + (sides[axis] - (span[axis] - 1) * step) / 2);
      this.cascades.push({ spacing: step, origin, span, counts, firstProbe: this.probeCount });
      this.probeCount += product(counts);
    }
    this.rows = Math.ceil(this.probeCount / PROBES_PER_ROW);
    this.height = this.rows * (DEPTH_SIDE + LIGHT_SIDE + 1);
  }

  /** How far a box is from the one that was fitted, in spacings of the coarsest cascade: outward, and inward. */
  misfit(bounds: ArrayLike<number>): { outward: number; inward: number } {
    const { spacing } = this.cascades.at(-1)!;
    const gaps = AXES.flatMap((axis) => [this.bounds[axis] - bounds[axis], bounds[axis + 3] - this.bounds[axis + 3]]);
    return { outward: Math.max(...gaps) / spacing, inward: -Math.min(...gaps) / spacing };
  }

  /** Changes whenever a cascade slides. */
  placeFor(eye: readonly number[]): string {
    return this.cascades.map((cascade) => cornerOf(cascade, eye).map(Math.round)).join();
  }

  /** Fills the shaders' array, for positions that are relative to `base`. */
  write(quads: Float32Array, eye: readonly number[], base: readonly number[], intensity: number): void {
    quads.set([this.cascades.length, this.rows, intensity, 0]);
    this.cascades.forEach((cascade, index) => {
      const { spacing, origin, span, counts, firstProbe } = cascade;
      const smooth = cornerOf(cascade, eye);
      const corner = smooth.map(Math.round);
      // It fades out from a box that moves smoothly, except on the sides where it has reached the end of the scene.
      const low = AXES.map((axis) => smooth[axis] - corner[axis] + inset(smooth[axis]));
      const high = AXES.map(
        (axis) => smooth[axis] - corner[axis] + counts[axis] - 1 - inset(span[axis] - counts[axis] - smooth[axis]),
      );
      quads.set(
        [
          [...AXES.map((axis) => origin[axis] + corner[axis] * spacing - base[axis]), spacing],
          [...counts, firstProbe],
          [...AXES.map((axis) => corner[axis] % (LAPS * counts[axis])), 0],
          [...low, 0],
          [...high, 0],
        ].flat(),
        4 * (1 + index * CASCADE_QUADS),
      );
    });
  }
}

/** The lattice point, not yet rounded, at which a cascade starts. */
function cornerOf({ spacing, origin, span, counts }: Cascade, eye: readonly number[]): number[] {
  return AXES.map((axis) => {
    const centered = (eye[axis] - origin[axis]) / spacing - (counts[axis] - 1) / 2;
    return Math.min(Math.max(centered || 0, 0), span[axis] - counts[axis]);
  });
}

/** How far inside a cascade's side its light ends, given the cells that it could still slide that way. */
function inset(room: number): number {
  return room > 0 ? Math.min(0.5, 4 * room - 1.5) : -UNBOUNDED;
}
