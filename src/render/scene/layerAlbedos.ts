// The directional albedos of the layers' lobes. Each table is made when a scene first needs it.
import { COSINES, forEachVisibleNormal, fromRoot, ggxAlbedo, tabulate } from "./ggxAlbedo.js";

/** Smoother sheen is a ring too thin for the table. */
export const MIN_SHEEN_ROUGHNESS = 0.1;
/** The largest (eta - 1) / (eta + 1) in the table of glass. */
export const MAX_CONTRAST = 0.5;

export interface AlbedoTable {
  readonly steps: readonly number[];
  readonly values: () => Float32Array;
}

function lazily(steps: number[], valueAt: (...at: number[]) => number[]): AlbedoTable {
  let values: Float32Array | undefined;
  return { steps, values: () => (values ??= tabulate(steps, valueAt)) };
}

/** Of f0 and f90, by the roots of the cosine and the larger alpha, the alphas' ratio, and the root of the cosine to the tangent. */
export const ANISOTROPY_ALBEDO = lazily([12, 9, 7, 6], (root, along, ratio, azimuth) =>
  ggxAlbedo(
    {
      cosine: fromRoot(root),
      alphas: [fromRoot(along), Math.max(fromRoot(along) * ratio, 1e-3)],
      azimuth: azimuth ** 2,
    },
    128,
  ),
);

/** By the root of the cosine, and the roughness. Microfacets are drawn from Charlie's distribution. */
export const SHEEN_ALBEDO = lazily([32, 20], (root, place) => {
  const cosine = fromRoot(root);
  const sine = Math.sqrt(1 - cosine ** 2);
  const alpha = (MIN_SHEEN_ROUGHNESS + place * (1 - MIN_SHEEN_ROUGHNESS)) ** 2;
  let sum = 0;
  COSINES.forEach((turn, i) => {
    // Dense among the upright facets, which grazing views reflect by.
    const fraction = (i + 0.5) / COSINES.length;
    const lean = (1 - fraction ** 2) ** (alpha / (2 * alpha + 1));
    const height = Math.sqrt(1 - lean * lean);
    const along = sine * lean * turn + cosine * height;
    const out = 2 * along * height - cosine;
    if (out > 0) sum += (2 * fraction * out * along) / (height * (out + cosine - out * cosine));
  });
  return [sum / COSINES.length, 0];
});

/** What leaves a solid's surface, with its Fresnel term and with none, by the root of the cosine, the roughness and the signed root of the contrast. */
export const GLASS_ALBEDO = lazily([14, 9, 17], (root, roughness, place) => {
  const signed = 2 * place - 1 || 0.03;
  const contrast = MAX_CONTRAST * signed * Math.abs(signed);
  const eta = (1 + contrast) / (1 - contrast);
  let [whole, bare] = [0, 0];
  const view = { cosine: fromRoot(root), alphas: [fromRoot(roughness), fromRoot(roughness)] } as const;
  forEachVisibleNormal(view, 256, (along, leaving) => {
    const beyond = Math.sqrt(Math.max(1 - (1 - along * along) / (eta * eta), 0));
    const across = (along - eta * beyond) / (along + eta * beyond);
    const parallel = (eta * along - beyond) / (eta * along + beyond);
    const fresnel = (across * across + parallel * parallel) / 2;
    const reflected = leaving(1, 2 * along, 1);
    const refracted = beyond > 0 ? leaving(1 / eta, along / eta - beyond, -1) : reflected;
    whole += fresnel * reflected + (1 - fresnel) * refracted;
    bare += refracted;
  });
  return [whole, bare];
});
