// What a bake must look like on either engine.
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { OpenPBRMaterial } from "@babylonjs/core/Materials/PBR/openpbrMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { ApplyBakedLightingAsync } from "../../src/baked/index.js";
import { colorOf, halves, paint, probeRow, receiver, split, times, whole } from "./stage.js";

const grey = (value) => [value, value, value];
const plus = (color, value) => color.map((channel) => channel + value);
/** The middle of the pixel that has this coordinate at its corner. */
const inPixel = (value) => value + 1 / 16;
const dim = { light: halves(paint((cell) => [...times(colorOf(cell), 1 / 8), 0.5])) };

const texel = ({ scene }, ...color) => RawTexture.CreateRGBATexture(Uint8Array.of(...color, 255), 1, 1, scene);

export const CASES = {
  async "gives each copy of a shared geometry and material its own light"(stage) {
    stage.matte.albedoTexture = texel(stage, 255, 255, 255);
    const mesh = stage.plane(-3.5);
    const clone = Object.assign(mesh.clone(), { position: new Vector3(-2.5, 0, 0) });
    const [first, second, mirrored] = [-1.5, -0.5, 0.5].map((x) => stage.instance(mesh, x));
    mirrored.scaling.x = -1;
    const thin = stage.plane(0);
    thin.thinInstanceAdd([1.5, 2.5].map((x) => Matrix.Translation(x, 0, 0)));
    const geometry = split();
    const copies = [mesh, clone, first, second, mirrored].map((copy, cell) => receiver(copy, cell, geometry));
    stage.bake([...copies, receiver(thin, [5, 6], split())], { scale: 3 });
    const lit = (cells) => cells.map((cell) => [cell - 3.5, times(colorOf(cell), 3)]);
    await stage.look(...lit([0, 1, 2, 3, 4, 5, 6]));
    // Those that are left move up in the batch.
    mesh.isVisible = first.isVisible = false;
    await stage.look([-3.5, grey(0)], ...lit([1, 3, 4]));
  },

  async "filters texels within a place, from afar too, or interpolates between vertices"(stage) {
    const [mesh, speck] = [stage.plane(0), stage.plane(inPixel(2))];
    speck.position.y = inPixel(0);
    speck.scaling.setAll(0.05);
    const receivers = [receiver(mesh, 1, split()), receiver(speck, 2)];
    const ramp = (cell, x, y) => (cell === 1 ? [x, y, x % 3 ? 9 : 1, 1] : [...grey(cell === 2 ? 0 : 1000), 1]);
    const texelAt = (value) => 3 * (inPixel(value) + 0.5);
    const look = (blue) =>
      stage.look(
        [
          [0, -0.25],
          [texelAt(0), texelAt(-0.25), blue],
        ],
        [2, grey(0)],
      );
    stage.bake(receivers, { light: halves(paint(ramp)) });
    await look(9);
    stage.bake(receivers, { light: halves(paint(ramp)), isPerVertex: true });
    await look(1);
  },

  async "lights each part of a multi-material, with a baked light once and a live one on top"(stage) {
    const { scene } = stage;
    const material = new MultiMaterial("both", scene);
    material.subMaterials = [stage.pbr({ albedoColor: new Color3(0.5, 0.5, 0.5) }), stage.standard()];
    const mesh = stage.plane(0, material);
    mesh.subMeshes = [];
    for (const part of [0, 1]) new SubMesh(part, 0, 4, 3 * part, 3, mesh);
    const lights = [new HemisphericLight("sky", Vector3.Up(), scene)];
    const [pbr, standard] = [
      [0.25, -0.25],
      [-0.25, 0.25],
    ];
    const stock = await stage.draw();
    const bake = stage.bake([receiver(mesh, 1, split())], { ...dim, lights });
    const light = times(colorOf(1), 1 / 8);
    await stage.look([pbr, times(light, 0.5)], [standard, light]);
    const sun = Object.assign(new DirectionalLight("sun", Vector3.Forward(), scene), { intensity: 0.5 });
    bake.intensity = 2;
    await stage.look([pbr, plus(light, 0.25 / Math.PI)], [standard, plus(times(light, 2), 0.5 ** 2.2)]);
    sun.dispose();
    bake.isEnabled = false;
    await stage.look([pbr, stock(...pbr)], [standard, stock(...standard)]);
  },

  async "shows each side of a two-sided receiver its own light"(stage) {
    const materials = [false, true].map((twoSidedLighting) => stage.pbr({ backFaceCulling: false, twoSidedLighting }));
    const meshes = [0, 1, 2, 3, 4, 5, 6, 7].map((i) => stage.plane(i - 3.5, materials[i >> 2]));
    meshes.forEach((mesh, i) => {
      mesh.rotation.y = i & 1 ? Math.PI : 0;
      mesh.scaling.x = i & 2 ? -1 : 1;
    });
    stage.bake(meshes.map((mesh) => receiver(mesh, 2, whole(), true)));
    await stage.look(...meshes.map((_, i) => [i - 3.5, colorOf(2 + (i & 1))]));
  },

  async "lets a normal map turn toward the light and away from it"(stage) {
    const bumped = (red, blue) => stage.pbr({ bumpTexture: texel(stage, red, 128, blue) });
    // Flat, and turned by 20 degrees to either side.
    const meshes = [bumped(128, 255), bumped(171, 247), bumped(84, 247)].map((material, x) => stage.plane(x, material));
    // From the front, 45 degrees to the right.
    const directions = Uint8Array.from(paint(() => [218, 128, 37, 0]));
    const sun = new DirectionalLight("sun", new Vector3(-1, 0, 1), stage.scene);
    const stock = await stage.draw();
    const angles = stock(1)[0] > stock(2)[0] ? [45, 25, 65] : [45, 65, 25];
    const cosine = (degrees) => Math.cos((degrees * Math.PI) / 180);
    stage.bake(
      meshes.map((mesh) => receiver(mesh, 0)),
      { directions, lights: [sun] },
    );
    await stage.look(...angles.map((angle, x) => [x, times(colorOf(0), cosine(angle) / cosine(45))]));
  },

  async "replaces the sky's diffuse light, and leaves the open share of its reflection"(stage) {
    const mirror = stage.pbr({ metallic: 1, roughness: 0.1, metallicF0Factor: 1 });
    const meshes = [stage.plane(0), stage.plane(1, mirror), stage.plane(2, mirror)];
    stage.addSky();
    const stock = await stage.draw();
    const light = halves(
      paint(
        (cell) =>
          [
            [0.25, 0.5, 2, 0.5],
            [0, 0, 0, 0.25],
            [0, 0, 0, 0],
          ][cell % 3],
      ),
    );
    const receivers = meshes.map((mesh, cell) => receiver(mesh, cell));
    stage.bake(receivers, { light });
    await stage.look([0, [0.25, 0.5, 2]], [1, grey(0.25)], [2, grey(0)]);
    stage.bake(receivers, { light: halves(paint(() => [0, 0, 0, 0.25])), isOcclusionOnly: true });
    await stage.look([0, times(stock(0), 0.25)], [1, grey(0.25)]);
  },

  async "scales a hemispheric light by occlusion alone"(stage) {
    const meshes = [stage.plane(0), stage.plane(1, stage.standard())];
    const lights = [new HemisphericLight("sky", Vector3.Up(), stage.scene)];
    const stock = await stage.draw();
    const light = halves(paint(() => [0, 0, 0, 0.25]));
    stage.bake(
      meshes.map((mesh) => receiver(mesh, 0)),
      { light, lights, isOcclusionOnly: true },
    );
    await stage.look([0, times(stock(0), 0.25)], [1, times(stock(1), 0.25)]);
  },

  async "lights meshes and instances that come later or move from the probes"(stage) {
    const wall = stage.plane(-3.5);
    // Only the faces toward -z, the camera, have red and green.
    const probes = probeRow((x, face) => (face === 5 ? [x, 2, 0, 1] : [0, 0, 1, 1]));
    stage.bake([receiver(wall, 3)], { probes, scale: 2 });
    await stage.draw();
    const [mover, copy] = [stage.plane(-2, stage.pbr()), stage.instance(wall, 1)];
    const plain = stage.plane(3, stage.standard({ diffuseColor: new Color3(...grey(0.25)) }));
    const at = (x) => [x, [2 + x / 2, 4, 0]];
    await stage.look([-3.5, times(colorOf(3), 2)], at(-2), at(1), [3, times(at(3)[1], 0.25 ** 2.2)]);
    [mover.position.x, copy.position.x] = [2, -1];
    plain.dispose();
    await stage.look(at(2), at(-1));
    mover.rotation.y = Math.PI / 3;
    await stage.look([2, [0.75, 1, 1.5]]);
  },

  async "lights a skinned mesh where its bones have taken it, and thin instances where they are"(stage) {
    stage.bake([], { probes: probeRow((x) => [x, 2, 0, 1]) });
    const [skinned, thin] = [stage.plane(0), stage.plane(0)];
    skinned.setVerticesData("matricesIndices", new Float32Array(16));
    skinned.setVerticesData(
      "matricesWeights",
      new Float32Array(16).map((_, i) => +(i % 4 === 0)),
    );
    skinned.skeleton = new Skeleton("rig", "rig", stage.scene);
    new Bone("root", skinned.skeleton, null, Matrix.Identity()).position = new Vector3(2, 0, 0);
    thin.thinInstanceAdd([-3, -1].map((x) => Matrix.Translation(x, 0, 0)));
    const at = (x) => [x, [1 + x / 4, 2, 0]];
    await stage.look(at(2), at(-3), at(-1));
    thin.thinInstanceSetMatrixAt(1, Matrix.Translation(-2, 0, 0));
    await stage.look(at(-3), at(-2));
  },

  async "keeps a probe's light from passing a wall"(stage) {
    // The wall is at x = 1, between the dark probes and the bright ones.
    const reach = (x, face) => (x === 1 && face === 0 ? 64 : x === 2 && face === 1 ? 192 : 255);
    stage.bake([], { probes: probeRow((x) => [...grey(x === 2 ? 10 : 0), 1], reach) });
    const mesh = stage.plane(0.5);
    await stage.look([0.5, grey(0)]);
    mesh.position.x = 1.5;
    await stage.look([1.5, grey(10)]);
  },

  async "draws the same from the saved bytes"(stage) {
    const bake = stage.bake([receiver(stage.plane(0), 5, split())]);
    const bytes = await bake.saveAsync();
    bake.dispose();
    await ApplyBakedLightingAsync(stage.scene, bytes);
    await stage.look([0, colorOf(5)]);
  },

  async "lights an OpenPBRMaterial, with an environment and without"(stage) {
    // It would download its noise.
    OpenPBRMaterial._noiseTextures[stage.scene.uniqueId] = texel(stage, 128, 128, 128);
    const material = Object.assign(new OpenPBRMaterial("open", stage.scene), { specularWeight: 0 });
    stage.bake([receiver(stage.plane(0, material), 1)]);
    await stage.look([0, colorOf(1)]);
    stage.addSky();
    await stage.look([0, colorOf(1)]);
  },
};
