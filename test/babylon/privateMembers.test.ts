// `REQUIRED` and the collision hooks check some private members as an app starts. This covers all the others too.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, it } from "vitest";

function namesIn(folder, extension, pattern) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(extension));
  return new Set(files.flatMap((file) => readFileSync(join(folder, file), "latin1").match(pattern) ?? []));
}

it("finds every private member that is named in src/babylon in Babylon's code", () => {
  const used = namesIn("src/babylon", ".ts", /\b_[a-z]\w+/gi);
  const folder = join(inject("babylonRoot") ?? ".", "node_modules/@babylonjs");
  const known = namesIn(folder, ".js", /\._[a-z]\w+/gi);
  expect(used.size).toBeGreaterThan(100);
  expect([...used].filter((name) => !known.has(`.${name}`))).toEqual([]);
});
