import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { splitDeclarations } from "../../scripts/shaderModules.js";
import { link, sourceOf } from "../../src/shader/module.js";

const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".wgsl"));
const modules = await Promise.all(files.map(async (file) => (await import(`${process.cwd()}/src/${file}`)).default));
const texts = new Map(modules.map((module, i) => [module, readFileSync(`src/${files[i]}`, "utf8")]));

const namesIn = (code) =>
  splitDeclarations(code).map((one) => /\b(?:fn|struct|alias|const|override|var(?:<.*?>)?) (\w+)/.exec(one)?.[1]);
const externsOf = (module) => [
  ...[...(texts.get(module) ?? "").matchAll(/^extern (.*);/gm)].flatMap((match) => match[1].split(", ")),
  ...module.imports.flatMap(externsOf),
];
const everyName = new Set(modules.flatMap((module) => [...namesIn(sourceOf(link(module))), ...externsOf(module)]));

it.each(files.map((file, i) => [file, modules[i]]))(
  "%s imports what it uses, and declares nothing twice",
  (_, module) => {
    const declared = namesIn(sourceOf(link(module))).filter(Boolean);
    expect(declared.filter((name, i) => declared.indexOf(name) !== i)).toEqual([]);
    const locals = [...module.code.matchAll(/\b(?:let|var|const) (\w+)|(\w+):/g)].map((match) => match[1] ?? match[2]);
    const known = new Set([...declared, ...externsOf(module), ...locals]);
    const used = module.code.match(/(?<![.\w@]|@\w+\()[A-Za-z_]\w*/g) ?? [];
    expect([...new Set(used)].filter((name) => everyName.has(name) && !known.has(name))).toEqual([]);
  },
);

it("gives every variable in an inner block a value, since Dawn does not clear one on each turn of a loop", () => {
  expect([...texts.values()].flatMap((text) => text.match(/^ {4,}var \w+: [^=\n]*;/gm) ?? [])).toEqual([]);
});

it("ends no function that returns a value with a loop, since Naga wants a return after it", () => {
  const functions = [...texts.values()].flatMap(splitDeclarations).filter((one) => /^fn .* -> /.test(one));
  const endsInLoop = (one) => /^ {2}(loop|for|while)\b/.test(one.match(/^ {2}[^\s}].*/gm)?.at(-1) ?? "");
  expect(functions.filter(endsInLoop).map((one) => one.split("(")[0])).toEqual([]);
});
