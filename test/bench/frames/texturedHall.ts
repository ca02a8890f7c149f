import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { addBox } from "../../effects/lightingRig.js";
import { seededRandom } from "../../support/random.js";

const TEXTURE_SIZE = 256;

function checkedMaterial(scene, random) {
  const colors = [0, 1].map(() => [0, 1, 2].map(() => 100 + 155 * random()));
  const packed = colors.map(([r, g, b]) => r | (g << 8) | (b << 16) | (255 << 24));
  const words = new Int32Array(TEXTURE_SIZE ** 2);
  for (let i = 0; i < words.length; i++) words[i] = packed[((i >> 5) ^ (i >> 13)) & 1];
  const texels = new Uint8Array(words.buffer);
  const albedoTexture = RawTexture.CreateRGBATexture(texels, TEXTURE_SIZE, TEXTURE_SIZE, scene);
  const values = { albedoTexture, metallic: +(random() < 0.2), roughness: random() };
  return Object.assign(new PBRMaterial("checked", scene), values);
}

/** A hall with an open roof, in which each of `count` meshes has its own material and texture. */
export function texturedHall(engine, count = 500) {
  const random = seededRandom(7);
  const scene = new Scene(engine);
  const slabs = [
    [
      [0, -0.1, 0],
      [30, 0.2, 20],
    ],
    ...[-1, 1].flatMap((side) => [
      [
        [15 * side, 3, 0],
        [0.2, 6, 20],
      ],
      [
        [0, 3, 10 * side],
        [30, 6, 0.2],
      ],
      [
        [0, 6, 7 * side],
        [30, 0.2, 6],
      ],
    ]),
  ];
  for (const [position, size] of slabs) addBox(scene, checkedMaterial(scene, random), position, size);
  for (let i = slabs.length; i < count; i++) {
    const size = 0.3 + 0.5 * random();
    const position = [25 * random() - 11, size / 2 + 4 * random() ** 4, 18 * random() - 9];
    const material = checkedMaterial(scene, random);
    if (i % 100 === 0) material.emissiveColor = new Color3(8, 6, 3);
    if (i % 2 === 0) addBox(scene, material, position, [size, size, size]).rotation.y = i;
    else
      Object.assign(CreateSphere("ball", { diameter: size, segments: 16 }, scene), {
        material,
        position: Vector3.FromArray(position),
        receiveShadows: true,
      });
  }
  return scene;
}
