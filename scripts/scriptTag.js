// The whole package as one classic script, for pages that get Babylon from its UMD build.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";

const GLOBAL = "RAYTRACING";
const ENTRY = `
import * as plugin from "./index.js";
import * as DXR from "./device/index.js";
plugin.RegisterRayTracingLoader();
globalThis.${GLOBAL} = { ...plugin, DXR };`;

/** Every name that the modules in `folder` import from Babylon. Each must be a member of `BABYLON`. */
export function listBabylonImports(folder) {
  const modules = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".js"));
  const text = modules.map((name) => readFileSync(join(folder, name), "utf8")).join("\n");
  const lists = [...text.matchAll(/^import \{([^}]*)\} from "@babylonjs\/core\//gm)].map(([, list]) => list);
  return [...new Set(lists.flatMap((list) => list.split(",").flatMap((item) => item.match(/\w+/) ?? [])))];
}

/** One module stands for all of Babylon. Its names are plain variables, so hot loops pay for no look-up. */
const babylonGlobal = (names) => ({
  name: "babylon-global",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^@babylonjs\/core\// }, () => ({ path: "BABYLON", namespace: "global" }));
    onLoad({ filter: /./, namespace: "global" }, () => ({ contents: `export const { ${names} } = BABYLON;` }));
  },
});

/** Bundles the built modules in `folder` into a file beside them. */
export function buildScriptTag(folder) {
  const missing = JSON.stringify("Load Babylon's babylon.js before babylon.raytracing.min.js");
  const earcutLicence = readFileSync(join(createRequire(import.meta.url).resolve("earcut"), "../../LICENSE"), "utf8");
  return build({
    stdin: { contents: ENTRY, resolveDir: folder },
    outfile: join(folder, "babylon.raytracing.min.js"),
    bundle: true,
    minify: true,
    format: "iife",
    target: "es2022",
    // Babylon's Playground loads a script again on each run, and two copies would not know each other's effects.
    banner: { js: `"use strict";if(!globalThis.BABYLON)throw new Error(${missing});if(!globalThis.${GLOBAL}){` },
    footer: { js: `}\n/*! Includes earcut.\n${earcutLicence}*/` },
    logLevel: "warning",
    plugins: [babylonGlobal(listBabylonImports(folder))],
  });
}
