import { format } from "../harness/report.js";

/**
 * How each figure grows from one size of a scene to the next, which has ten times the triangles.
 * @param figures For each size that was measured: `{ name, [label]: number }`.
 */
export async function scalingRows(report, figures, labels) {
  for (const [from, to] of [
    ["100k", "1m"],
    ["1m", "10m"],
  ]) {
    const [small, large] = [from, to].map((name) => figures.find((figure) => figure.name === name));
    if (!small || !large) continue;
    for (const label of labels) {
      const note = `${format(small[label])} to ${format(large[label])}`;
      await report.row(`${from} to ${to}: ${label}`, () => ({
        value: large[label] / small[label],
        unit: "times",
        atMost: 12,
        note,
      }));
    }
  }
}
