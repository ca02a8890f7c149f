import { CubeTexture } from "@babylonjs/core/Materials/Textures/cubeTexture.js";
import { HDRIrradianceFiltering } from "@babylonjs/core/Materials/Textures/Filtering/hdrIrradianceFiltering.js";
import { HDRCubeTexture } from "@babylonjs/core/Materials/Textures/hdrCubeTexture.js";
import { readModel } from "../../support/models.js";

const SIZE = 128;
let loads = 0;

/** Replaces the environment. With `hasIrradiance` it is prefiltered as by `prefilterIrradianceOnLoad` with a CDF. */
export async function addSky(scene, name, { hasIrradiance = false } = {}) {
  const engine = scene.getEngine();
  // Under Node the engine cannot fetch a file.
  engine._loadFile = (_url, onSuccess) => void setTimeout(() => onSuccess(new Uint8Array(readModel(name)).buffer));
  // A texture from Babylon's cache would get no harmonics.
  const url = `${loads++}/${name}`;
  let texture;
  await new Promise((onLoad, onError) => {
    texture = name.endsWith(".hdr")
      ? new HDRCubeTexture(url, scene, SIZE, false, true, false, true, onLoad, onError, true)
      : new CubeTexture(url, scene, { onLoad, onError });
  });
  delete engine._loadFile;
  if (hasIrradiance)
    texture.irradianceTexture = await new HDRIrradianceFiltering(engine, { useCdf: true }).prefilter(texture);
  scene.environmentTexture?.dispose();
  scene.environmentTexture = texture;
}
