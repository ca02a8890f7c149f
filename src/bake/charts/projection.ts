// Charts that are views of a surface from one direction.
import type { Steps } from "../../device/cpu/steps.js";
import type { ChartBuilder } from "./chartBuilder.js";
import { areaOf, cosine, dot, type Surface } from "./surface.js";

const FLAT_CONE = cosine(35);
const CONE = cosine(50);
/** A patch of fewer texels loses more to gutters than to stretch. */
const TINY_AREA = 16;
const TINY_CONE = cosine(70);

/** The mean normal, if no triangle is tilted from it by more than the cone. */
function commonFacing({ facings, areas }: Surface, triangles: readonly number[], cone: number): number[] | null {
  const sum = [0, 0, 0];
  for (const t of triangles) for (let i = 0; i < 3; i++) sum[i] += areas[t] * facings[3 * t + i];
  const length = Math.sqrt(dot(sum, 0, sum, 0));
  const mean = sum.map((value) => value / length);
  return triangles.every((t) => dot(facings, t, mean, 0) > cone) ? mean : null;
}

/** The direction from which a patch can be seen whole with little stretch, or null. */
export function flatFacing(surface: Surface, patch: readonly number[]): number[] | null {
  return commonFacing(surface, patch, areaOf(surface, patch) < TINY_AREA ? TINY_CONE : FLAT_CONE);
}

/** Charts any triangles, by growing each chart as far as it faces `facing`, or else the way its first triangle does. */
export function* project(builder: ChartBuilder, triangles: readonly number[], facing: number[] | null): Steps {
  const { surface } = builder;
  const { facings, areas, isCrease } = surface;
  const cone = areaOf(surface, triangles) < TINY_AREA ? TINY_CONE : CONE;
  const admits = (_edge: number, t: number, seed: number, mark: number): boolean => {
    if (!facing && dot(facings, t, facings, seed) < cone) return false;
    // A chart could reach the far side of a crease by growing round its end.
    for (let edge = 3 * t; edge < 3 * t + 3; edge++)
      if (isCrease[edge] && builder.across(edge, mark) >= 0) return false;
    return true;
  };
  const seeds = facing ? triangles : triangles.toSorted((a, b) => areas[b] - areas[a]);
  for (const part of builder.parts(seeds, admits)) {
    const direction = facing ??
      commonFacing(surface, part, cone) ?? [...facings.subarray(3 * part[0], 3 * part[0] + 3)];
    flatten(builder, part, direction);
    yield* builder.add(part);
  }
}

function flatten({ surface, uvs }: ChartBuilder, triangles: readonly number[], direction: number[]): void {
  const { corners, facings, areas } = surface;
  // The orthonormal basis of Duff et al. 2017.
  const [x, y, z] = direction;
  const sign = z < 0 ? -1 : 1;
  const a = -1 / (sign + z);
  const axes = [1 + sign * x * x * a, sign * x * y * a, -sign * x, x * y * a, sign + y * y * a, -y];
  const seen = triangles.reduce((sum, t) => sum + areas[t] * dot(facings, t, direction, 0), 0);
  const scale = Math.sqrt(areaOf(surface, triangles) / seen);
  for (let i = 0; i < 2; i++) {
    const origin = dot(corners, 3 * triangles[0], axes, i);
    for (const t of triangles) {
      for (let corner = 3 * t; corner < 3 * t + 3; corner++) {
        uvs[2 * corner + i] = scale * (dot(corners, corner, axes, i) - origin);
      }
    }
  }
}
