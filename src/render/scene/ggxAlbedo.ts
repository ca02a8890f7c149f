import { ALBEDO_STEPS } from "./tableLayout.js";

const SAMPLES = 512;
const ANGLES = Float64Array.from({ length: SAMPLES }, (_, i) => 2 * Math.PI * i * 0.6180339887);
/** With evenly spaced heights, these make a golden-ratio lattice. */
export const [COSINES, SINES] = [Math.cos, Math.sin].map((wave) => ANGLES.map(wave));
let table: Float32Array | null = null;

/** The two values at each point of a grid over the unit cube, with the first coordinate fastest. */
export function tabulate(steps: readonly number[], valueAt: (...at: number[]) => number[]): Float32Array {
  const values = new Float32Array(2 * steps.reduce((count, step) => count * step));
  for (let i = 0; 2 * i < values.length; i++) {
    let rest = i;
    const at = steps.map((step) => {
      const index = rest % step;
      rest = (rest - index) / step;
      return index / (step - 1);
    });
    values.set(valueAt(...at), 2 * i);
  }
  return values;
}

/** A view of a GGX surface. */
export interface GgxView {
  readonly cosine: number;
  /** Along x and y. */
  readonly alphas: readonly [number, number];
  /** The cosine of its angle to x, around the normal. */
  readonly azimuth?: number;
}

/**
 * Draws visible normals (Dupuy and Benyoub 2023), as the shader does. `visit` gets each one's cosine to the view, and a
 * function for the share of all light that leaves unmasked along `-view * scale + normal * shift`, on the given side.
 */
export function forEachVisibleNormal(
  { cosine, alphas: [alphaX, alphaY], azimuth = 1 }: GgxView,
  samples: number,
  visit: (along: number, leaving: (scale: number, shift: number, side: number) => number) => void,
): void {
  const sine = Math.sqrt(1 - cosine ** 2);
  const [viewX, viewY] = [sine * azimuth, sine * Math.sqrt(1 - azimuth ** 2)];
  const stretch = (x: number, y: number, z: number): number => Math.sqrt((alphaX * x) ** 2 + (alphaY * y) ** 2 + z * z);
  const stretched = stretch(viewX, viewY, cosine);
  let [x, y, z] = [0, 0, 1];
  const leaving = (scale: number, shift: number, side: number): number => {
    const out = side * (shift * z - scale * cosine);
    const masked = stretch(shift * x - scale * viewX, shift * y - scale * viewY, out);
    return out > 0 ? (out * (cosine + stretched)) / (out * stretched + cosine * masked) / samples : 0;
  };
  for (let i = 0; i < samples; i++) {
    z = (1 - (i + 0.5) / samples) * (1 + cosine / stretched);
    const radius = Math.sqrt(1 - (z - cosine / stretched) ** 2);
    x = alphaX * (radius * COSINES[i] + (alphaX * viewX) / stretched);
    y = alphaY * (radius * SINES[i] + (alphaY * viewY) / stretched);
    const scale = 1 / Math.sqrt(x * x + y * y + z * z);
    x *= scale;
    y *= scale;
    z *= scale;
    visit(viewX * x + viewY * y + cosine * z, leaving);
  }
}

/** How much of f0 and of f90 one GGX bounce returns. */
export function ggxAlbedo(view: GgxView, samples: number): number[] {
  let [ofF0, ofF90] = [0, 0];
  forEachVisibleNormal(view, samples, (along, leaving) => {
    const weight = leaving(1, 2 * along, 1);
    const away = 1 - along;
    const fresnel = away * away * away * away * away;
    ofF0 += weight * (1 - fresnel);
    ofF90 += weight * fresnel;
  });
  return [ofF0, ofF90];
}

/** Tables hold cosines and alphas by their roots. */
export function fromRoot(root: number): number {
  return Math.max(root ** 2, 1e-3);
}

/** By the root of the cosine, and the roughness. */
export function ggxAlbedoTable(): Float32Array {
  return (table ??= tabulate([ALBEDO_STEPS, ALBEDO_STEPS], (root, roughness) =>
    ggxAlbedo({ cosine: fromRoot(root), alphas: [fromRoot(roughness), fromRoot(roughness)] }, SAMPLES),
  ));
}
