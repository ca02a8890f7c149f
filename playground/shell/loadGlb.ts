import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { LoadAssetContainerAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { DracoDecoder } from "@babylonjs/core/Meshes/Compression/dracoDecoder.js";
import { MeshoptCompression } from "@babylonjs/core/Meshes/Compression/meshoptCompression.js";
import type { Scene } from "@babylonjs/core/scene.js";
import "@babylonjs/loaders/glTF/2.0/index.js";
import { showFigure } from "./page.js";

// The decoders that Babylon's package carries are served with the page, in place of its CDN's.
DracoDecoder.DefaultConfiguration = {
  wasmUrl: new URL("@babylonjs/core/assets/Draco/draco_wasm_wrapper_gltf.js", import.meta.url).href,
  wasmBinaryUrl: new URL("@babylonjs/core/assets/Draco/draco_decoder_gltf.wasm", import.meta.url).href,
};
MeshoptCompression.Configuration.decoder.url = new URL(
  "@babylonjs/core/assets/meshopt/meshopt_decoder.js",
  import.meta.url,
).href;

/** The file's own, and its first chunk's. */
const HEADER_BYTES = 20;

/** Loads a model, at rest and not yet in the scene. Throws an error that a user can read. */
export async function loadGlbAsync(file: File, scene: Scene): Promise<AssetContainer> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (bytes.length < HEADER_BYTES || String.fromCharCode(...bytes.subarray(0, 4)) !== "glTF") {
    throw new Error("it is not a binary glTF (.glb) file.");
  }
  const header = new DataView(bytes.buffer);
  if (header.getUint32(8, true) > bytes.length) throw new Error("the file is cut short.");
  const jsonEnd = HEADER_BYTES + header.getUint32(12, true);

  // Babylon would fetch its KTX2 decoder, and the tables for area lights, from its CDN.
  const skipMaterials = new TextDecoder().decode(bytes.subarray(0, jsonEnd)).includes('"KHR_texture_basisu"');
  const extensionOptions = { EXT_lights_area: { enabled: false } };
  const pluginOptions = { gltf: { animationStartMode: 0, skipMaterials, extensionOptions } };
  const model = await LoadAssetContainerAsync(bytes, scene, { pluginExtension: ".glb", pluginOptions }).catch((error) =>
    Promise.reject(new Error((error.innerError ?? error).message, { cause: error })),
  );
  if (!model.meshes.some((mesh) => mesh.getTotalVertices() > 0)) {
    model.dispose();
    throw new Error("it holds no meshes.");
  }
  showFigure("Model", file.name);
  showFigure("Materials", skipMaterials ? "none (KTX2)" : String(model.materials.length));
  return model;
}
