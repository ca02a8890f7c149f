import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { LoadAssetContainerAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import type { Material } from "@babylonjs/core/Materials/material.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import type { Scene } from "@babylonjs/core/scene.js";
import "@babylonjs/loaders/OBJ/index.js";
import "@babylonjs/loaders/STL/index.js";
import { extensionOf } from "./fileSet.js";
import type { ModelRequest } from "./modelRequest.js";

const CLAY = new Color3(0.55, 0.5, 0.45);

/** A material library whose maps point at the files that came along. Maps that did not, or are damaged, are left out. */
async function linkMapsAsync(library: File, { files, notes }: ModelRequest): Promise<string> {
  const linkAsync = async (line: string): Promise<string> => {
    const [, key, value] = /^\s*(map_\w+|bump)\s+(.*\S)/i.exec(line) ?? [];
    if (!key) return line;
    // Options may come before the name, and the name may have spaces.
    const image = files.find(value, library) ?? files.find(value.split(/\s+/).at(-1)!, library);
    const bitmap = image && (await createImageBitmap(image).catch(() => null));
    bitmap?.close();
    if (bitmap) return `${key} ${files.urlOf(image)}`;
    notes.add(`${value} is ${image ? "not an image that browsers can read" : "missing"}`);
    return "";
  };
  return (await Promise.all((await library.text()).split("\n").map(linkAsync))).join("\n");
}

/** The file, pointing at one library with all of its materials. Adds that one's URL to `urls`. */
async function readObjAsync(request: ModelRequest, urls: string[]): Promise<File> {
  const { file, files, notes } = request;
  const text = await file.text();
  const names = [...text.matchAll(/^\s*mtllib\s+(.*\S)/gm)].map(([, name]) => name);
  const libraries: string[] = [];
  for (const name of new Set(names)) {
    const library = files.find(name, file);
    if (library) libraries.push(await linkMapsAsync(library, request));
    else notes.add(`Bring ${name} with it for its materials`);
  }
  if (libraries.length > 0) urls.push(URL.createObjectURL(new Blob([libraries.join("\n")])));
  return new File([...urls.map((url) => `mtllib ${url}\n`), text.replace(/^\s*mtllib\s.*/gm, "")], file.name);
}

/** These formats give a `StandardMaterial` or none, which a sky does not light. */
function toPbr(old: Material | null, model: AssetContainer): PBRMaterial {
  const material = new PBRMaterial(old?.name ?? "Clay", model.scene);
  Object.assign(material, {
    albedoColor: CLAY,
    metallic: 0,
    roughness: 0.5,
    backFaceCulling: false,
    twoSidedLighting: true,
  });
  if (old instanceof StandardMaterial) {
    material.albedoColor = old.diffuseColor.toLinearSpace();
    material.albedoTexture = old.diffuseTexture;
    material.opacityTexture = old.opacityTexture;
    material.alpha = old.alpha;
    // The roughness whose highlight is as wide as that of Blinn's exponent.
    material.roughness = (2 / (old.specularPower + 2)) ** 0.25;
  }
  model.scene.removeMaterial(material);
  model.materials.push(material);
  return material;
}

/** Loads an .obj, with its material library and maps if they came along, or an .stl. */
export async function loadObjOrStlAsync(scene: Scene, request: ModelRequest): Promise<AssetContainer> {
  const pluginExtension = extensionOf(request.file.name);
  const urls: string[] = [];
  try {
    const file = pluginExtension === ".obj" ? await readObjAsync(request, urls) : request.file;
    const model = await LoadAssetContainerAsync(file, scene, { rootUrl: "", pluginExtension });
    const materials = new Map<Material | null, PBRMaterial>();
    for (const mesh of model.meshes) {
      if (!materials.has(mesh.material)) materials.set(mesh.material, toPbr(mesh.material, model));
      mesh.material = materials.get(mesh.material)!;
    }
    return model;
  } catch (cause) {
    throw new Error(`it is damaged, or is not an ${pluginExtension} file. Export it again.`, { cause });
  } finally {
    for (const url of urls) URL.revokeObjectURL(url);
  }
}
