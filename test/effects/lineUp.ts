// A tile of every kind of material above a floor. It runs in the browser too.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { NodeMaterial } from "@babylonjs/core/Materials/Node/nodeMaterial.js";
import "@babylonjs/core/Materials/Node/Blocks/index.js";
import { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import * as library from "@babylonjs/materials/index.js";
import { MATERIALS } from "./shadowMaterials.js";

/** Those that show bounced light here. Fur and water show no diffuse light in these settings; receivers.test covers them. */
export const EXPECTED_RECEIVERS = [
  ...["standard", "pbr", "openPbr", "Custom", "PBRCustom"],
  ...["Cell", "Gradient", "Lava", "Mix", "Normal", "Simple", "Terrain", "TriPlanar"],
];

const vertexSource = `attribute vec3 position; uniform mat4 worldViewProjection;
void main() { gl_Position = worldViewProjection * vec4(position, 1.0); }`;
const fragmentSource = "void main() { gl_FragColor = vec4(0.9, 0.4, 0.1, 1.0); }";

function fromLibrary(name, scene) {
  const material = new library[`${name}Material`](name, scene);
  // Some draw nothing without their textures.
  const slots = ["diffuse", "mix", "distortion", "opacity", "noise", "bump", "fur"].flatMap((slot) =>
    ["", "1", "2", "3", "4", "X", "Y", "Z"].map((suffix) => `${slot}Texture${suffix}`),
  );
  const needsTextures = /Terrain|Mix|Fur|Fire|Lava|Water|TriPlanar/.test(name);
  for (const slot of slots.filter((slot) => needsTextures && slot in material && slot !== "mixTexture2")) {
    material[slot] = RawTexture.CreateRGBATexture(Uint8Array.of(128, 128, 255, 255), 1, 1, scene);
  }
  // Time stands still, so that pictures can be compared.
  for (const slot of ["speed", "windForce", "waveHeight", "furLength", "movingSpeed"])
    if (slot in material) material[slot] = 0;
  if (name === "Custom" || name === "PBRCustom") material.Vertex_Before_PositionUpdated("result.y += 0.01;");
  return Object.assign(material, name === "PBRCustom" && { metallic: 0, roughness: 1, albedoColor: Color3.Gray() });
}

async function plainNode(scene) {
  const material = new NodeMaterial("node", scene, { shaderLanguage: +scene.getEngine().isWebGPU });
  material.setToDefault();
  await new Promise((built) => (material.onBuildObservable.addOnce(built), material.build()));
  return material;
}

/** Returns the sun, and for each material a point of its tile and the point of the floor that the tile shadows. */
export async function lineUp(scene) {
  const sun = Object.assign(new DirectionalLight("sun", new Vector3(1, -1, 0), scene), { intensity: 0.5 });
  new HemisphericLight("sky", Vector3.Up(), scene).intensity = 0.4;
  const floor = CreateGround("floor", { width: 14, height: 14 }, scene);
  Object.assign(floor, { material: MATERIALS.standard(scene), receiveShadows: true });
  floor.material.specularColor = Color3.Black();
  const names = Object.keys(library).flatMap((name) => /^(\w+)Material$/.exec(name)?.[1] ?? []);
  const materials = {
    ...Object.fromEntries(names.map((name) => [name, fromLibrary(name, scene)])),
    ...Object.fromEntries(["standard", "pbr", "openPbr"].map((name) => [name, MATERIALS[name](scene)])),
    node: await plainNode(scene),
    shader: new ShaderMaterial(
      "shader",
      scene,
      { vertexSource, fragmentSource },
      { attributes: ["position"], uniforms: ["worldViewProjection"] },
    ),
  };
  const places = Object.entries(materials).map(([name, material], i) => {
    const tile = new Vector3(2.5 * (i % 4) - 4.5, 1, 1.7 * Math.floor(i / 4) - 4.3);
    Object.assign(CreateGround(name, { width: 1, height: 1 }, scene), {
      material,
      position: tile,
      receiveShadows: true,
    });
    return { name, tile, shadow: tile.add(new Vector3(1.1, -1, 0)) };
  });
  return { sun, places };
}
