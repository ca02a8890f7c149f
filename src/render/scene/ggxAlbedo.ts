import { ALBEDO_STEPS } from "./tableLayout.js";

const SAMPLES = 512;
const ANGLES = Float64Array.from({ length: SAMPLES }, (_, i) => 2 * Math.PI * i * 0.6180339887);
const [COSINES, SINES] = [Math.cos, Math.sin].map((wave) => ANGLES.map(wave));
let table: Float32Array | null = null;

/** Draws visible normals (Dupuy and Benyoub 2023), as the shader does, on a golden-ratio lattice. */
function integrate(cosine: number, alpha: number): [number, number] {
  const sine = Math.sqrt(1 - cosine ** 2);
  const stretch = (z: number): number => Math.sqrt(alpha ** 2 * (1 - z * z) + z * z);
  const [viewX, viewZ] = [(alpha * sine) / stretch(cosine), cosine / stretch(cosine)];
  let ofF0 = 0;
  let ofF90 = 0;
  for (let i = 0; i < SAMPLES; i++) {
    const z = (1 - (i + 0.5) / SAMPLES) * (1 + viewZ) - viewZ;
    const radius = Math.sqrt(1 - z * z);
    const x = alpha * (radius * COSINES[i] + viewX);
    const y = alpha * radius * SINES[i];
    const length = Math.sqrt(x * x + y * y + (z + viewZ) ** 2);
    const along = (sine * x + cosine * (z + viewZ)) / length;
    const out = (2 * along * (z + viewZ)) / length - cosine;
    if (out <= 0) continue;
    const weight = (out * (cosine + stretch(cosine))) / (out * stretch(cosine) + cosine * stretch(out)) / SAMPLES;
    const away = 1 - along;
    const fresnel = away * away * away * away * away;
    ofF0 += weight * (1 - fresnel);
    ofF90 += weight * fresnel;
  }
  return [ofF0, ofF90];
}

/** How much of f0 and of f90 one GGX bounce returns, by roughness and root of the cosine. */
export function ggxAlbedoTable(): Float32Array {
  const last = ALBEDO_STEPS - 1;
  const entry = (_: unknown, i: number): number[] =>
    integrate(
      Math.max(((i % ALBEDO_STEPS) / last) ** 2, 1e-3),
      Math.max((Math.floor(i / ALBEDO_STEPS) / last) ** 2, 1e-3),
    );
  return (table ??= Float32Array.from(Array.from({ length: ALBEDO_STEPS ** 2 }, entry).flat()));
}
