// Where the probes are. Nothing here depends on the graphics API.
import type { Room } from "./room.js";
import { MIN_PROBES_ACROSS, RoomGrid } from "./roomGrid.js";

/** Texels along a side of a probe's two maps. Both are odd and include their edges, so the axes fall on texels. */
export const LIGHT_SIDE = 7;
export const DEPTH_SIDE = 13;
/** Probes in one row of the texture. It holds all depth maps, then all light maps, then one texel of state for each. */
export const PROBES_PER_ROW = 64;
/** Three over the scene, and the room's. */
const MAX_CASCADES = 4;
/** The counts, and the room's box. */
export const HEADER_QUADS = 4;
export const CASCADE_QUADS = 5;
/** The size of the uniform array that `write` fills; probeLookup.wgsl reads it. */
export const VOLUME_QUADS = HEADER_QUADS + MAX_CASCADES * CASCADE_QUADS;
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
/** A room's grid must be this much finer than a cascade that covers the room, or than the grid that it has. */
const MIN_GAIN = 1.3;
const MIN_ROOM_PROBES = 256;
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
  /** The most probes that a room can have. They follow the cascades' `probeCount`. */
  readonly roomCapacity: number;
  /** Of probes, in each part of the texture. */
  readonly rows: number;
  /** The room that the camera was in last. `serial` tells its probes from those of the rooms before. */
  private room: { grid: RoomGrid; serial: number; hasProbes: boolean; isCurrent: boolean } | null = null;

  /** @param spacing Near the camera; null to derive it from `meshSize`. */
  constructor(
    readonly bounds: ArrayLike<number>,
    meshSize: number,
    private readonly spacing: number | null,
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
    this.roomCapacity = Math.min(Math.max(this.probeCount >> 1, MIN_ROOM_PROBES), PROBES_PER_CASCADE);
    this.rows = Math.ceil((this.probeCount + this.roomCapacity) / PROBES_PER_ROW);
    this.height = this.rows * (DEPTH_SIDE + LIGHT_SIDE + 1);
  }

  /** The room's own probes, and whether they are what lights the camera's surroundings. */
  get roomProbes(): { count: number; isNearest: boolean; serial: number } {
    const { room } = this;
    if (!room?.hasProbes) return { count: 0, isNearest: false, serial: 0 };
    const isNearest = room.isCurrent && !isAsFine(this.cascades[0], room.grid);
    return { count: product(room.grid.counts), isNearest, serial: room.serial };
  }

  /** A room gets probes of its own unless a cascade resolves all of it. It is remembered until there is another. */
  enter(room: Room | null, eye: readonly number[]): void {
    const old = this.room;
    if (old) old.isCurrent = room !== null;
    if (!room) return;
    const fitted = new RoomGrid(room, this.roomCapacity, this.spacing);
    const isSame = old && old.grid.holds(room.points) && old.grid.spacing < MIN_GAIN * fitted.spacing;
    if (isSame && old.hasProbes) return;
    const grid = isSame ? old.grid : fitted;
    const covers = (cascade: Cascade): boolean => {
      const { corner, low, high } = windowOf(cascade, eye);
      return room.points.every((point) =>
        point.asArray().every((x, axis) => {
          const cell = (x - cascade.origin[axis]) / cascade.spacing - corner[axis];
          return cell > low[axis] + 1 && cell < high[axis] - 1;
        }),
      );
    };
    const resolves = (cascade: Cascade): boolean =>
      isAsFine(cascade, grid) || cascade.spacing <= grid.shortestSide / MIN_PROBES_ACROSS;
    const hasProbes = !this.cascades.some((cascade) => resolves(cascade) && covers(cascade));
    this.room = { grid, serial: (old?.serial ?? 0) + +hasProbes, hasProbes, isCurrent: true };
  }

  /** How far a box is from the one that was fitted, in spacings of the coarsest cascade: outward, and inward. */
  misfit(bounds: ArrayLike<number>): { outward: number; inward: number } {
    const { spacing } = this.cascades.at(-1)!;
    const gaps = AXES.flatMap((axis) => [this.bounds[axis] - bounds[axis], bounds[axis + 3] - this.bounds[axis + 3]]);
    return { outward: Math.max(...gaps) / spacing, inward: -Math.min(...gaps) / spacing };
  }

  /** Changes whenever a cascade slides, or a room gets probes. */
  placeFor(eye: readonly number[]): string {
    return this.cascades.map((cascade) => cornerOf(cascade, eye).map(Math.round)).join() + ` ${this.room?.serial}`;
  }

  /** Fills the shaders' array, for positions that are relative to `base`. */
  write(quads: Float32Array, eye: readonly number[], base: readonly number[], intensity: number): void {
    const { room } = this;
    const records = this.cascades.map((cascade) => {
      const { spacing, origin, counts, firstProbe } = cascade;
      const { corner, low, high } = windowOf(cascade, eye);
      const place = AXES.map((axis) => origin[axis] + corner[axis] * spacing - base[axis]);
      const scroll = AXES.map((axis) => corner[axis] % (LAPS * counts[axis]));
      return [...place, spacing, ...counts, firstProbe, ...scroll, 0, ...low, 0, ...high, 0];
    });
    if (room?.hasProbes) {
      const { corner, spacing, counts } = room.grid;
      const scroll = AXES.map((axis) => (Math.floor(room.serial / LAPS ** axis) % LAPS) * counts[axis]);
      const rank = this.cascades.filter((cascade) => isAsFine(cascade, room.grid)).length;
      records.splice(rank, 0, [...corner, spacing, ...counts, this.probeCount, ...scroll, 1]);
    }
    quads.fill(0).set([records.length, this.rows, intensity, 0]);
    if (room) {
      const { center, tolerance, rotation, halfSides } = room.grid;
      quads.set(
        [...center.asArray().map((x, axis) => x - base[axis]), tolerance, ...rotation.asArray(), ...halfSides],
        4,
      );
    }
    records.forEach((record, index) => quads.set(record, 4 * (HEADER_QUADS + index * CASCADE_QUADS)));
  }
}

function isAsFine({ spacing }: Cascade, room: RoomGrid): boolean {
  return spacing <= MIN_GAIN * Math.min(room.spacing, room.shortestSide / MIN_PROBES_ACROSS);
}

/** The lattice point at which a cascade starts, and from there the box at which its light has faded out. */
function windowOf(cascade: Cascade, eye: readonly number[]): Record<"corner" | "low" | "high", number[]> {
  const { span, counts } = cascade;
  const smooth = cornerOf(cascade, eye);
  const corner = smooth.map(Math.round);
  // The box moves smoothly, and is open on the sides where it has reached the end of the scene.
  const low = AXES.map((axis) => smooth[axis] - corner[axis] + inset(smooth[axis]));
  const high = AXES.map(
    (axis) => smooth[axis] - corner[axis] + counts[axis] - 1 - inset(span[axis] - counts[axis] - smooth[axis]),
  );
  return { corner, low, high };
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
