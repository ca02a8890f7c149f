import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { ImportMeshAsync } from "@babylonjs/core/Loading/sceneLoader.js";

const folder = process.env.RAYTRACING_MODELS;
const showcase = process.env.RAYTRACING_SHOWCASE;
const DECODER_EXTENSIONS = /draco|meshopt|basisu/;

function needsDecoder(name) {
  const glb = readModel(name);
  const json = JSON.parse(glb.toString("utf8", 20, 20 + glb.readUInt32LE(12)));
  return DECODER_EXTENSIONS.test(String(json.extensionsUsed));
}

function pathOf(name) {
  return [folder, showcase].flatMap((one) => (one ? join(one, name) : [])).find(existsSync);
}

/** The bytes of a model or a sky, by its path under RAYTRACING_MODELS or RAYTRACING_SHOWCASE. */
export function readModel(name) {
  return readFileSync(pathOf(name));
}

/** For `it.skipIf(!hasModel("sponza.glb"))`. */
export function hasModel(name) {
  return Boolean(pathOf(name));
}

/** Every .glb that needs no decoder, such as "features/Fox.glb". Empty without RAYTRACING_MODELS. */
export const modelNames = (folder ? readdirSync(folder, { recursive: true }) : [])
  .map((name) => name.replaceAll(sep, "/"))
  .filter((name) => name.endsWith(".glb") && !needsDecoder(name))
  .sort();

/** Declares one test for each model with Vitest's `it`, or one skipped test that says what is missing. */
export function itForEachModel(it, title, body) {
  if (modelNames.length === 0) it.skip(`${title} (set RAYTRACING_MODELS to run)`, () => {});
  for (const name of modelNames) it(`${title}: ${name}`, () => body(name));
}

/** Adds a model to the scene, with no animation playing. `gltf` holds options of the glTF loader. */
export async function loadModel(scene, name, gltf = {}) {
  await import("@babylonjs/loaders/glTF/2.0/index.js");
  const pluginOptions = { gltf: { animationStartMode: 0, ...gltf } };
  return ImportMeshAsync(readModel(name), scene, { pluginExtension: ".glb", pluginOptions });
}
