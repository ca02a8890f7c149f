import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { compareAnswers } from "./answers.js";
import { Report } from "./report.js";

const model = { bounds: { diagonal: 10 } };

it("tells a wrong distance or a lost hit from rounding", () => {
  const differing = (ours, anyHit) => compareAnswers(model, ours, [1, 2, -1], anyHit).differing;
  expect(differing([1.00001, 2, -1])).toBe(0);
  expect(differing([1.01, -1, 0])).toBe(3);
  expect(differing([5, -1, -1], true)).toBe(1);
});

it("gives a ratio only where the answers agree, and keeps the rows after one that fails", async () => {
  const folder = mkdtempSync(join(tmpdir(), "bench-"));
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => (log.mockRestore(), rmSync(folder, { recursive: true })));
  const report = new Report(folder, {});
  const figures = { value: 2, peer: 8, minRatio: 3 };
  await report.row("throws", () => Promise.reject(new Error("lost")));
  await report.row("wrong", () => ({ ...figures, unit: "ms", answers: compareAnswers(model, [1], [2]) }));
  await report.row("time", () => ({ ...figures, unit: "ms" }));
  await report.row("rate", () => ({ ...figures, unit: "Mrays/s" }));

  const { rows } = JSON.parse(readFileSync(join(folder, "bench.json"), "utf8")).tables[0];
  expect(rows.map(({ ratio, met, failed }) => [ratio, met, failed])).toEqual([
    [undefined, undefined, true],
    [undefined, undefined, true],
    [4, true, false],
    [0.25, false, false],
  ]);
});
