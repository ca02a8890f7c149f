// Materials, boxes and skies for small scenes. Pages can use them too.
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { RawCubeTexture } from "@babylonjs/core/Materials/Textures/rawCubeTexture.js";
import { SphericalPolynomial } from "@babylonjs/core/Maths/sphericalPolynomial.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";

/** Makes a PBR material a pure Lambert surface. */
export function makeLambert(material) {
  Object.assign(material, { metallic: 0, roughness: 1, metallicF0Factor: 0, specularIntensity: 0 });
  material.brdf.baseDiffuseModel = Constants.MATERIAL_DIFFUSE_MODEL_LAMBERT;
  return material;
}

export function lambert(scene, albedo, values = {}) {
  const albedoColor = Color3.FromArray(Array.isArray(albedo) ? albedo : [albedo, albedo, albedo]);
  return Object.assign(makeLambert(new PBRMaterial("lambert", scene)), { albedoColor }, values);
}

export function addBox(scene, material, position, [width, height, depth]) {
  const box = CreateBox("box", { width, height, depth }, scene);
  box.position.fromArray(position);
  box.material = material;
  box.receiveShadows = true;
  return box;
}

/** Six slabs around an empty cube whose floor is at y = 0. */
export function addRoom(scene, material, side, thickness) {
  return [0, 1, 2].flatMap((axis) =>
    [-1, 1].map((sign) => {
      const position = [0, side / 2, 0];
      position[axis] += (sign * (side + thickness)) / 2;
      return addBox(
        scene,
        material,
        position,
        [0, 1, 2].map((k) => (k === axis ? thickness : side + 2 * thickness)),
      );
    }),
  );
}

/** An environment whose faces (+x, -x, +y, -y, +z, -z) are each one linear colour, from 0 to 1. */
export function addEnvironment(scene, colorOf, size = 4) {
  const faces = [0, 1, 2, 3, 4, 5].map((face) =>
    Uint8Array.from({ length: 4 * size * size }, (_, i) => 255 * (colorOf(face)[i % 4] ?? 1)),
  );
  const texture = new RawCubeTexture(
    scene,
    faces,
    size,
    Constants.TEXTUREFORMAT_RGBA,
    Constants.TEXTURETYPE_UNSIGNED_BYTE,
    true,
  );
  texture.gammaSpace = false;
  texture.sphericalPolynomial = new SphericalPolynomial();
  texture.sphericalPolynomial.addAmbient(Color3.FromArray(colorOf(2)));
  return (scene.environmentTexture = texture);
}
