import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { NO_MEANING } from "../device/conformance/rules.js";

it("explains each rule that the conformance tests may leave out", () => {
  const table = readFileSync("docs/dxr.md", "utf8").split("\n## What has no meaning on WebGPU\n")[1].split("\n## ")[0];
  const lastColumn = table.match(/[^|]*\|$/gm).join(" ");
  expect(lastColumn.match(/[GIBTQE]\d+/g)).toEqual(NO_MEANING);
});
