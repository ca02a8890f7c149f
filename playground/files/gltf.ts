import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { LoadAssetContainerAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { DracoDecoder } from "@babylonjs/core/Meshes/Compression/dracoDecoder.js";
import { MeshoptCompression } from "@babylonjs/core/Meshes/Compression/meshoptCompression.js";
import type { Scene } from "@babylonjs/core/scene.js";
import "@babylonjs/loaders/glTF/2.0/index.js";
import { messageOf } from "../shell/message.js";
import { checkAccessors, readJsonAsync, type Gltf } from "./gltfJson.js";
import type { ModelRequest } from "./modelRequest.js";

// The decoders that Babylon's package carries are served with the page, in place of its CDN's.
DracoDecoder.DefaultConfiguration = {
  wasmUrl: new URL("@babylonjs/core/assets/Draco/draco_wasm_wrapper_gltf.js", import.meta.url).href,
  wasmBinaryUrl: new URL("@babylonjs/core/assets/Draco/draco_decoder_gltf.wasm", import.meta.url).href,
};
MeshoptCompression.Configuration.decoder.url = new URL(
  "@babylonjs/core/assets/meshopt/meshopt_decoder.js",
  import.meta.url,
).href;

const KTX2 = "KHR_texture_basisu";
/** Babylon would fetch a decoder for the first from its CDN, and tables for the second. */
const LEFT_OUT = [KTX2, "EXT_lights_area"];

/** Takes the textures that are only there as KTX2 off a material, and leaves its colours. */
function dropKtx2(owner: object, json: Gltf, notes: Set<string>): void {
  for (const [key, value] of Object.entries(owner)) {
    const texture = key.endsWith("Texture") ? json.textures?.[value?.index] : undefined;
    if (texture?.extensions?.[KTX2] && texture.source === undefined) {
      Reflect.deleteProperty(owner, key);
      notes.add("Its KTX2 textures are left out");
    } else if (value && typeof value === "object") dropKtx2(value, json, notes);
  }
}

function decodePath(uri: string): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    // Some exporters do not escape a percent sign.
    return uri;
  }
}

/** Points buffers and images at the files that came along. Returns the name of each by its new URL. */
function linkFiles(json: Gltf, { file, files }: ModelRequest): Map<string, string> {
  const [names, missing] = [new Map<string, string>(), new Set<string>()];
  for (const part of [...(json.buffers ?? []), ...(json.images ?? [])]) {
    if (!part.uri || part.uri.startsWith("data:")) continue;
    const path = decodePath(part.uri);
    const found = files.find(path, file);
    if (!found) missing.add(path);
    else if (found.size < (part.byteLength ?? 0)) throw new Error(`${path} is cut short. Copy or download it again.`);
    else names.set((part.uri = files.urlOf(found)), path);
  }
  if (missing.size === 0) return names;
  const list = [...missing].slice(0, 3).join(", ") + (missing.size > 3 ? ` and ${missing.size - 3} more` : "");
  throw new Error(`it also needs ${list}. Bring its whole folder, or choose all of its files together.`);
}

/** Says which part of the file the loader failed on. Its messages name that by a JSON pointer. */
function explain(error: unknown, json: Gltf, names: Map<string, string>): string {
  const message = messageOf((error as { innerError?: unknown }).innerError ?? error);
  const [, kind, index] = /\/(textures|images)\/(\d+)/.exec(message) ?? [];
  if (!kind) return `part of it is damaged or not supported (${message.slice(0, 200)}). Export it again.`;
  const number = kind === "images" ? +index : (json.textures?.[+index]?.source ?? +index);
  const { uri = "", name = `number ${number + 1}` } = json.images?.[number] ?? {};
  return `its image ${names.get(uri) ?? name} is damaged, or in a format that browsers cannot read. Save it as PNG or JPEG.`;
}

/** Loads a .glb or a .gltf, at rest. */
export async function loadGltfAsync(scene: Scene, request: ModelRequest): Promise<AssetContainer> {
  const { json, isBinary } = await readJsonAsync(request.file);
  checkAccessors(json);
  const names = linkFiles(json, request);
  dropKtx2(json.materials ?? [], json, request.notes);
  json.extensionsRequired = json.extensionsRequired?.filter((name) => !LEFT_OUT.includes(name));
  json.extensionsUsed = json.extensionsUsed?.filter((name) => !LEFT_OUT.includes(name));
  const gltf = { animationStartMode: 0, onParsed: (data: { json: object }) => void Object.assign(data.json, json) };
  const options = { rootUrl: "", pluginExtension: isBinary ? ".glb" : ".gltf", pluginOptions: { gltf } };
  const source = isBinary ? new Uint8Array(await request.file.arrayBuffer()) : `data:${JSON.stringify(json)}`;
  return LoadAssetContainerAsync(source, scene, options).catch((cause) => {
    throw new Error(explain(cause, json, names), { cause });
  });
}
