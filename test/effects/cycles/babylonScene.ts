import { Constants } from "@babylonjs/core/Engines/constants.js";
import { Material } from "@babylonjs/core/Materials/material.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { RawCubeTexture } from "@babylonjs/core/Materials/Textures/rawCubeTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { SphericalPolynomial } from "@babylonjs/core/Maths/sphericalPolynomial.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { VertexData } from "@babylonjs/core/Meshes/mesh.vertexData.js";
import { ToHalfFloat } from "@babylonjs/core/Misc/textureTools.js";
import { PBRMaterialLoadingAdapter } from "@babylonjs/loaders/glTF/2.0/pbrMaterialLoadingAdapter.js";
import { lambert } from "../lightingRig.js";
import { CAMERA, GLASS_SCENES, SKY } from "./scenes.js";

const SKY_SIZE = 32;

/** Options of `linearScene`, but for the size. */
export const VIEW = { ...CAMERA, rightHanded: true };

/** By the steps of the glTF loader for KHR_materials_ior, _transmission and _volume. */
function glass(scene, { ior, roughness, color }) {
  const material = Object.assign(new PBRMaterial("glass", scene), { metallic: 0, roughness });
  const adapter = new PBRMaterialLoadingAdapter(material);
  adapter.specularIor = ior;
  adapter.configureTransmission();
  const volume = { transmissionColor: Color3.FromArray(color), transmissionDepth: 1, volumeThickness: 1 };
  Object.assign(adapter, { transmissionWeight: 1, ...volume });
  return material;
}

function materialOf(scene, description) {
  const { albedo, emission } = description;
  if (emission) return lambert(scene, 0, { emissiveColor: Color3.FromArray(emission), backFaceCulling: false });
  return albedo ? lambert(scene, albedo) : glass(scene, description);
}

function addSky(scene) {
  const faces = [0, 1, 2, 3, 4, 5].map((face) =>
    Uint16Array.from({ length: 4 * SKY_SIZE ** 2 }, (_, i) => {
      const [u, v] = [(i >> 2) % SKY_SIZE, Math.floor((i >> 2) / SKY_SIZE)].map((at) => (2 * at + 1) / SKY_SIZE - 1);
      const y = (face === 2 ? 1 : face === 3 ? -1 : -v) / Math.hypot(u, v, 1);
      return ToHalfFloat(i % 4 === 3 ? 1 : SKY.horizon[i % 4] + SKY.rise[i % 4] * y);
    }),
  );
  const sky = new RawCubeTexture(
    scene,
    faces,
    SKY_SIZE,
    Constants.TEXTUREFORMAT_RGBA,
    Constants.TEXTURETYPE_HALF_FLOAT,
  );
  scene.environmentTexture = Object.assign(sky, { gammaSpace: false, sphericalPolynomial: new SphericalPolynomial() });
}

/** Adds a scene of `GLASS_SCENES`. */
export function addGlassScene(scene, name) {
  for (const { material, positions, normals } of GLASS_SCENES[name]().surfaces) {
    const mesh = new Mesh("surface", scene);
    const indices = Array.from({ length: positions.length / 3 }, (_, i) => i);
    Object.assign(new VertexData(), { positions, normals, indices }).applyToMesh(mesh);
    mesh.sideOrientation = Material.CounterClockWiseSideOrientation;
    mesh.material = materialOf(scene, material);
  }
  addSky(scene);
}
