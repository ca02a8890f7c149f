/** How one kind of signal is filtered. A weight says how much a difference between two texels keeps them apart. */
export interface Tuning {
  /** Added to the albedo that the signal is divided by. Highlights do not follow the albedo. */
  albedoFloor: number;
  /** A texel that is so many times as bright as those around it, by a few samples, is a firefly. */
  fireflyRatio: number;
  /** Of a texel's variance, beside its neighbours'. */
  ownShare: number;
  /** How much of the variance between texels is taken for noise, with one sample. */
  spatialShare: number;
  /** The power to which the measured gain of stratified samples is believed. */
  stratification: number;
  colorWeight: number;
  /** Of the difference from the middle of two opposite texels. */
  slopeWeight: number;
  albedoWeight: number;
  normalWeight: number;
  /** Of `normalWeight`, from one level to the next. */
  normalDecay: number;
  /** A texel counts by its variance to minus this power. */
  outlierPower: number;
  /** How many times the noise's variance the filter may change a neighbourhood by. */
  tolerance: number;
}

/** Up to the first count of samples the first tuning holds, and from the second count the second. */
const COUNTS = [2, 16];

// The figures are fitted to the error against converged pictures of products and interiors.
const DIRECT: Tuning = {
  albedoFloor: 0.25,
  fireflyRatio: 6,
  ownShare: 0.6,
  spatialShare: 0,
  stratification: 0.55,
  colorWeight: 0.12,
  slopeWeight: 0.1,
  albedoWeight: 6,
  normalWeight: 20,
  normalDecay: 1,
  outlierPower: 0.11,
  tolerance: 2,
};
const INDIRECT: Tuning = {
  albedoFloor: 0.07,
  fireflyRatio: 8,
  ownShare: 0.35,
  spatialShare: 0,
  stratification: 0,
  colorWeight: 0.07,
  slopeWeight: 0.08,
  albedoWeight: 8,
  normalWeight: 17,
  normalDecay: 0.75,
  outlierPower: 0.06,
  tolerance: 5,
};
/** Shares of a texel, such as an alpha. They have no albedo and no fireflies. */
const COVER: Tuning = { ...INDIRECT, albedoFloor: 1e6, fireflyRatio: 1e6, outlierPower: 0, colorWeight: 0.04 };
const FEW: Partial<Tuning> = {
  spatialShare: 4,
  stratification: 0,
  slopeWeight: 0.16,
  albedoWeight: 15,
  normalWeight: 8,
  tolerance: 10,
};

const TUNINGS: [few: Tuning, many: Tuning][] = [
  [{ ...DIRECT, ...FEW, albedoFloor: 0.15, fireflyRatio: 4, spatialShare: 2.5, tolerance: 5 }, DIRECT],
  [{ ...INDIRECT, ...FEW, colorWeight: 0.05, outlierPower: 0.03 }, INDIRECT],
  [{ ...COVER, spatialShare: 2 }, COVER],
];

/** For each signal. */
export function tuningsFor(sampleCount: number): Tuning[] {
  const share = Math.min(Math.max(Math.log(sampleCount / COUNTS[0]) / Math.log(COUNTS[1] / COUNTS[0]), 0), 1);
  return TUNINGS.map(([few, many]) => {
    const tuning = { ...few };
    for (const key of Object.keys(few) as (keyof Tuning)[]) tuning[key] = (1 - share) * few[key] + share * many[key];
    return tuning;
  });
}
