const SAMPLE_SIZE = 64;

/**
 * Where some points are and how far apart, by the middle half of a sample, so that a skybox or a helper left at the
 * origin has no say. Both are NaN if no point has coordinates.
 */
export function summarizePlaces(
  count: number,
  coordinate: (index: number, axis: number) => number | undefined,
): { center: number[]; spread: number } {
  const axes: number[][] = [[], [], []];
  for (let index = 0; index < count; index += Math.ceil(count / SAMPLE_SIZE)) {
    axes.forEach((values, axis) => {
      const value = coordinate(index, axis);
      if (value !== undefined) values.push(value || 0);
    });
  }
  for (const values of axes) values.sort((a, b) => a - b);
  const quantile = (values: number[], share: number): number => values[Math.floor(share * values.length)] ?? NaN;
  return {
    center: axes.map((values) => quantile(values, 0.5)),
    spread: Math.hypot(...axes.map((values) => quantile(values, 0.75) - quantile(values, 0.25))),
  };
}
