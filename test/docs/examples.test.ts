// Type-checks every example of the README and the manual, and runs them on a WebGPU engine.
import * as babylon from "@babylonjs/core/index.js";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { format } from "node:util";
import ts from "typescript";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import * as dxr from "../../src/device/index.js";
import * as plugin from "../../src/index.js";
import { createWebGpuEngine } from "../support/webgpuEngine.js";
import { createProgram, readExamples } from "./extract.js";
import { createGiven } from "./given.js";

const FOLDER = "out/examples";
const OWN_MODULES = {
  "babylon-raytracing": "../../src/index.js",
  "babylon-raytracing/pure": "../../src/pure.js",
  "babylon-raytracing/baked": "../../src/baked/index.js",
  "babylon-raytracing/dxr": "../../src/device/index.js",
  given: "../../test/docs/given.js",
};
/** Examples need not repeat the imports of these. */
const IMPLIED = { "babylon-raytracing": plugin, "babylon-raytracing/dxr": dxr, "@babylonjs/core/index.js": babylon };
/** JavaScript has no way to answer these complaints. */
const ONLY_FOR_TYPESCRIPT = /possibly '(null|undefined)'|Type '(null|undefined)' is not assignable|implicitly has/;

const options = {
  givenNames: Object.keys(createGiven(null)),
  moduleOf: (name) => Object.keys(IMPLIED).find((module) => name in IMPLIED[module]),
  resolveModule: (module) => OWN_MODULES[module] ?? module,
};
const pages = [".", "docs"]
  .flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`))
  .filter((path) => path.endsWith(".md") && readExamples(path).length > 0)
  .map((path) => ({
    path,
    file: resolve(FOLDER, `${basename(path, ".md")}.ts`),
    lines: createProgram(readExamples(path), options),
  }));

let engine, compiler;
beforeAll(async () => {
  mkdirSync(FOLDER, { recursive: true });
  for (const { file, lines } of pages) writeFileSync(file, lines.map(({ text }) => text).join("\n"));
  const overrides = { noUnusedLocals: false, verbatimModuleSyntax: false, declaration: false, rootDir: resolve(".") };
  const config = ts.getParsedCommandLineOfConfigFile("tsconfig.json", overrides, ts.sys);
  compiler = ts.createProgram([...pages.map(({ file }) => file), "src/modules.d.ts"], config.options);
  engine = await createWebGpuEngine({ width: 16, height: 16 });
});
afterAll(() => engine?.dispose());

function findProblems(file) {
  const source = compiler.getSourceFile(file);
  return [...compiler.getSyntacticDiagnostics(source), ...compiler.getSemanticDiagnostics(source)].map((problem) => ({
    index: source.getLineAndCharacterOfPosition(problem.start).line,
    message: ts.flattenDiagnosticMessageText(problem.messageText, "\n"),
  }));
}

it("finds the examples, and gives them real types", () => {
  expect(pages.map(({ path }) => path)).toContain("docs/picking.md");
  expect(findProblems(resolve("test/docs/given.ts"))).toEqual([]);
});

describe.each(pages)("the examples of $path", ({ path, file, lines }) => {
  it("type-check", () => {
    const problems = findProblems(file)
      .filter(({ index, message }) => !(lines[index].example?.isJs && ONLY_FOR_TYPESCRIPT.test(message)))
      .map(({ index, message }) => `${path}:${lines[index].line} ${message}`);
    expect(problems).toEqual([]);
  });

  it("run, and print what their comments say", async () => {
    onTestFinished(() => [...engine.scenes].forEach((scene) => scene.dispose()));
    const { run } = await import(file);
    await run(
      () => createGiven(engine),
      (values, printed) => expect(format(...values)).toBe(printed),
    );
    engine.flushFramebuffer();
    await engine._device.queue.onSubmittedWorkDone();
    expect(engine.gpuErrors.splice(0)).toEqual([]);
  });
});
