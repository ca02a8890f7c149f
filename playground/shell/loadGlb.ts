import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { LoadAssetContainerAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { DracoDecoder } from "@babylonjs/core/Meshes/Compression/dracoDecoder.js";
import { MeshoptCompression } from "@babylonjs/core/Meshes/Compression/meshoptCompression.js";
import type { Scene } from "@babylonjs/core/scene.js";
import "@babylonjs/loaders/glTF/2.0/index.js";

// The decoders that Babylon's package carries are served with the page, in place of its CDN's.
DracoDecoder.DefaultConfiguration = {
  wasmUrl: new URL("@babylonjs/core/assets/Draco/draco_wasm_wrapper_gltf.js", import.meta.url).href,
  wasmBinaryUrl: new URL("@babylonjs/core/assets/Draco/draco_decoder_gltf.wasm", import.meta.url).href,
};
MeshoptCompression.Configuration.decoder.url = new URL(
  "@babylonjs/core/assets/meshopt/meshopt_decoder.js",
  import.meta.url,
).href;

const HEADER_BYTES = 12;

/** Loads a model, at rest and not yet in the scene. Throws an error that a user can read. */
export async function loadGlbAsync(file: File, scene: Scene): Promise<AssetContainer> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (bytes.length < HEADER_BYTES || String.fromCharCode(...bytes.subarray(0, 4)) !== "glTF") {
    throw new Error("it is not a binary glTF (.glb) file.");
  }
  if (new DataView(bytes.buffer).getUint32(8, true) > bytes.length) throw new Error("the file is cut short.");

  const pluginOptions = { gltf: { animationStartMode: 0 } };
  const model = await LoadAssetContainerAsync(bytes, scene, { pluginExtension: ".glb", pluginOptions }).catch((error) =>
    Promise.reject(new Error((error.innerError ?? error).message, { cause: error })),
  );
  if (model.meshes.some((mesh) => mesh.getTotalVertices() > 0)) return model;
  model.dispose();
  throw new Error("it holds no meshes.");
}
