// Without this, a mistake in the imports would test the oldest Babylon twice.
import { AbstractEngine } from "@babylonjs/core/Engines/abstractEngine.pure.js";
import { readFileSync } from "node:fs";
import { beforeEach, expect, inject } from "vitest";

const folder = inject("babylonRoot");

if (folder) {
  const { version } = JSON.parse(readFileSync(`${folder}/node_modules/@babylonjs/core/package.json`, "utf8"));
  expect(AbstractEngine.Version).toBe(version);
} else {
  beforeEach(({ skip }) => skip("The newest Babylon could not be installed"));
}
