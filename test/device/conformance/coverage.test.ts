import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";

const RULE_COUNTS = { G: 21, I: 12, B: 45, T: 28, Q: 17, E: 23 };

it("every rule and worked example starts the name of a test, or is in the manual's table of what has no meaning", () => {
  const sources = readdirSync("test/device/conformance").map((name) => readFileSync(`test/device/conformance/${name}`, "utf8"));
  const tested = sources.flatMap((source) => source.match(/(?<=[([]\s*")([GIBTQE]\d+ ?)+(?=: )/g) ?? []);
  const table = readFileSync("docs/dxr.md", "utf8").split("\n## What has no meaning on WebGPU\n")[1].split("\n## ")[0];
  const covered = new Set([...tested, ...table.match(/[^|]*\|$/gm)].join(" ").match(/[GIBTQE]\d+/g));
  const rules = Object.entries(RULE_COUNTS).flatMap(([letter, count]) =>
    Array.from({ length: count }, (_, i) => `${letter}${i + 1}`),
  );
  expect([...covered].sort()).toEqual(rules.sort());
});
