// G-buffers as they are drawn without materials, and as the meshes' own materials draw them. It runs on both engines.
import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { Buffer, VertexBuffer } from "@babylonjs/core/Buffers/buffer.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { BackgroundMaterial } from "@babylonjs/core/Materials/Background/backgroundMaterial.js";
import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import { EnableRayTracing, RayTracedShadowGenerator } from "../../src/pure.js";
import { EffectList } from "../../src/render/frame/effectList.js";
import { GBuffer } from "../../src/render/gbuffer/gBuffer.js";
import { PlainSurfaces } from "../../src/render/gbuffer/plainSurfaces.js";

function unpackNormal(signed) {
  const packed = Math.max(signed, -1 - signed);
  const [x, y] = [packed & 0xfff, packed >> 12].map((bits) => bits / 2047 - 1);
  const z = 1 - Math.abs(x) - Math.abs(y);
  const unfold = (value) => value - (value >= 0 ? 1 : -1) * Math.max(-z, 0);
  return new Vector3(unfold(x), unfold(y), z).normalize();
}

function isAlike([depth, face, normal, rest], other, isDetailed) {
  if (rest === 0 || other[3] === 0) return rest === other[3];
  const isParallel = (a, b) => Vector3.Dot(unpackNormal(a), unpackNormal(b)) > 0.9995;
  const roughnessOf = (bits) => (bits >> 3) & 127;
  const heightOf = (bits) => 2 ** (((bits >> 10) & 255) / 6 - 26);
  return (
    Math.abs(depth - other[0]) < 1e-3 &&
    isParallel(face, other[1]) &&
    isParallel(normal, other[2]) &&
    (!isDetailed || (face < 0 === other[1] < 0 && normal < 0 === other[2] < 0)) &&
    (rest & 7) === (other[3] & 7) &&
    (!isDetailed || Math.abs(roughnessOf(rest) - roughnessOf(other[3])) <= 1) &&
    Math.abs(heightOf(rest) - heightOf(other[3])) < 1e-3 + 0.13 * heightOf(rest)
  );
}

/** Draws a frame, and gives its surfaces and how many submeshes their own materials drew. */
async function drawSurfaces(scene) {
  const engine = scene.getEngine();
  const { list } = GBuffer.prototype;
  const { render } = SubMesh.prototype;
  const listed = [];
  let draws = 0;
  GBuffer.prototype.list = function (meshes) {
    listed.push(this);
    return list.call(this, meshes);
  };
  SubMesh.prototype.render = function (isBlended) {
    draws += +(engine.currentRenderPassId === listed[0]?.passId);
    return render.call(this, isBlended);
  };
  engine.beginFrame();
  scene.render();
  engine.endFrame();
  GBuffer.prototype.list = list;
  SubMesh.prototype.render = render;
  const floats = await listed[0].texture.readPixels(0, 0, null, true);
  return { draws, texels: Array.from({ length: floats.length / 4 }, (_, i) => floats.subarray(4 * i, 4 * i + 4)) };
}

/** The shares of the next frame's texels that are covered and that differ, and the draws that were left to Babylon. */
export async function compareSurfaces({ scene, isDetailed }) {
  const ours = await drawSurfaces(scene);
  const { take, takeAgain, prepare } = PlainSurfaces.prototype;
  Object.assign(PlainSurfaces.prototype, {
    take: () => false,
    takeAgain(index) {
      this.memory.keep(index, null, null);
      return false;
    },
    prepare: () => null,
  });
  await scene.whenReadyAsync();
  const stock = await drawSurfaces(scene);
  Object.assign(PlainSurfaces.prototype, { take, takeAgain, prepare });
  // Our lists are as they were again, for the next change to find.
  await drawSurfaces(scene);
  const shareOf = (test) => stock.texels.filter(test).length / stock.texels.length;
  return {
    covered: shareOf((texel) => texel[3] > 0),
    wrong: shareOf((texel, i) => !isAlike(ours.texels[i], texel, isDetailed)),
    draws: ours.draws,
  };
}

function interleave(mesh) {
  const [positions, normals] = ["position", "normal"].map((kind) => mesh.getVerticesData(kind));
  const rows = Array.from({ length: positions.length / 3 }, (_, i) => [
    0,
    ...normals.slice(3 * i, 3 * i + 3),
    ...positions.slice(3 * i, 3 * i + 3),
  ]);
  const buffer = new Buffer(mesh.getEngine(), Float32Array.from(rows.flat()), false, 7);
  mesh.setVerticesBuffer(buffer.createVertexBuffer("normal", 1, 3));
  mesh.setVerticesBuffer(buffer.createVertexBuffer("position", 4, 3), true, rows.length);
}

/** Whole positions, and normals in bytes, with no padding. */
function quantize(mesh) {
  const count = mesh.getTotalVertices();
  const set = (kind, Type, type, scale, normalized) => {
    const floats = mesh.getVerticesData(kind);
    const data = Type.from({ length: 3 * count }, (_, i) => Math.round(scale * floats[i]));
    const options = { stride: 3 * Type.BYTES_PER_ELEMENT, size: 3, type, normalized, useBytes: true, updatable: true };
    mesh.setVerticesBuffer(new VertexBuffer(mesh.getEngine(), data, kind, options), true, count);
  };
  set("position", Int16Array, VertexBuffer.SHORT, 1000, false);
  set("normal", Int8Array, VertexBuffer.BYTE, 127, true);
  mesh.scaling.setAll(0.001);
}

function skin(mesh) {
  const skeleton = (mesh.skeleton = new Skeleton("skeleton", "skeleton", mesh.getScene()));
  const bones = [0, 1].map(() => new Bone("bone", skeleton, null, Matrix.Identity()));
  const heights = mesh.getVerticesData("position").filter((_, i) => i % 3 === 1);
  const fours = (values) => [...heights].flatMap(values);
  mesh.setVerticesData(
    "matricesIndices",
    fours(() => [0, 0, 0, 1]),
  );
  mesh.setVerticesData(
    "matricesWeights",
    fours((y) => [0.5 - y / 2, 0, 0, 0.5 + y / 2]),
  );
  bones[1].rotation = new Vector3(0.7, 0, 0.4);
}

function copy(mesh, x, z, scaling = [0.4, 0.4, 0.4]) {
  const position = mesh.position.add(new Vector3(x, 0.8, z));
  return Object.assign(mesh.createInstance("copy"), { position, scaling: Vector3.FromArray(scaling) });
}

/** Smooth in all four channels, and different in each. */
function pattern(scene, more = {}) {
  const texels = Uint8Array.from({ length: 64 }, (_, i) => (i % 4 === 2 ? 220 : 128 + 100 * Math.sin(i * i)));
  const texture = RawTexture.CreateRGBATexture(texels, 4, 4, scene, false);
  return Object.assign(texture, { wrapU: 1, wrapV: 2, uScale: 1.5, vOffset: 0.3, wAng: 0.2 }, more);
}

function addTangents(mesh) {
  const normals = mesh.getVerticesData("normal");
  const tangents = Array.from({ length: normals.length / 3 }, (_, i) => [
    -normals[3 * i + 2],
    0.01,
    normals[3 * i],
    -1,
  ]);
  mesh.setVerticesData("tangent", tangents.flat());
}

const set = (mesh, values) => Object.assign(mesh.material, values);
const pbr = (mesh, values) => (mesh.material = Object.assign(new PBRMaterial("pbr", mesh.getScene()), values));
const BOTH_SIDES = { backFaceCulling: false, twoSidedLighting: true };

/** Each way of culling, facing and placing a mesh. */
export const FACES = [
  () => {},
  (bowl) => bowl.scaling.set(-1, 0.5, 1.2),
  (bowl) => set(bowl, { backFaceCulling: false }),
  (bowl) => set(bowl, BOTH_SIDES),
  (bowl) => set(bowl, { cullBackFaces: false }),
  (bowl) => set(bowl, { sideOrientation: 1 - bowl.sideOrientation }),
  (bowl) => copy(bowl, -1.5, 0, [-1, -1, -1]),
  interleave,
  (bowl, scene) => {
    const third = 3 * Math.floor(bowl.getTotalIndices() / 9);
    const others = [{ backFaceCulling: false }, { alpha: 0.5 }].map((values) =>
      Object.assign(new StandardMaterial("part", scene), values),
    );
    bowl.material = Object.assign(new MultiMaterial("all", scene), { subMaterials: [bowl.material, ...others] });
    bowl.releaseSubMeshes();
    for (const i of [0, 1, 2]) SubMesh.CreateFromIndices(i, i * third, third, bowl);
  },
];

/** Each way of storing and repeating one. */
export const SHAPES = [
  quantize,
  (bowl) => bowl.convertToUnIndexedMesh(),
  (bowl) => (bowl.removeVerticesData("normal"), set(bowl, BOTH_SIDES)),
  (bowl) => {
    for (let i = 0; i < 40; i++) copy(bowl, (i % 8) / 5 - 0.8, (i >> 3) / 3 - 0.8, [i % 3 ? 0.2 : -0.2, 0.2, 0.2]);
  },
  (bowl) => {
    const places = [-0.5, 0, 0.5].map((x) => Matrix.Scaling(0.3, 0.9, 0.6).multiply(Matrix.Translation(x, x, 0)));
    bowl.thinInstanceSetBuffer("matrix", Float32Array.from(places.flatMap(({ m }) => [...m])), 16, false);
  },
  skin,
  (bowl, scene) => {
    const coarse = CreateSphere("coarse", { segments: 2 }, scene);
    bowl.addLODLevel(1, Object.assign(coarse, { material: bowl.material, receiveShadows: true }));
    copy(bowl, 0.5, -0.5, [0.7, 0.7, 0.7]);
  },
  (bowl, scene) => (bowl.material = new BackgroundMaterial("background", scene)),
  (bowl, scene) => set(bowl, { diffuseTexture: pattern(scene, { hasAlpha: true }) }),
];

/** Each way of finding coverage, normals and roughness. */
export const LOOKS = [
  (bowl, scene) => set(bowl, { bumpTexture: pattern(scene, { level: 0.6 }), invertNormalMapX: true, ...BOTH_SIDES }),
  (bowl, scene) => (addTangents(bowl), set(bowl, { bumpTexture: pattern(scene, { level: 0.6 }), specularPower: 900 })),
  (bowl, scene) => {
    addTangents(bowl);
    bowl.scaling.y = 0.6;
    pbr(bowl, { bumpTexture: pattern(scene, { level: 1.4 }), microSurface: 0.7, ...BOTH_SIDES });
  },
  (bowl, scene) => {
    const maps = { albedoTexture: pattern(scene), metallicTexture: pattern(scene, { vScale: 2 }), roughness: 0.8 };
    const channels = { useRoughnessFromMetallicTextureAlpha: false, useRoughnessFromMetallicTextureGreen: true };
    pbr(bowl, { ...maps, ...channels, transparencyMode: 1, alpha: 0.8, backFaceCulling: false });
    set(bowl, { bumpTexture: pattern(scene, { uOffset: 0.4 }), invertNormalMapY: true });
  },
  (bowl, scene) => {
    bowl.setVerticesData("uv2", bowl.getVerticesData("uv").toReversed());
    const reflectivityTexture = pattern(scene, { coordinatesIndex: 1 });
    pbr(bowl, { reflectivityTexture, useMicroSurfaceFromReflectivityMapAlpha: true, microSurface: 0.9 });
  },
  (bowl, scene) => {
    const { clearCoat } = pbr(bowl, { metallicTexture: pattern(scene), bumpTexture: pattern(scene), ...BOTH_SIDES });
    Object.assign(clearCoat, { isEnabled: true, roughness: 0.4 });
  },
  (bowl) => (pbr(bowl, { roughness: 0.3 }).subSurface.isTranslucencyEnabled = true),
  (bowl) => pbr(bowl, { roughness: 0.3, unlit: true }),
  (bowl) => pbr(bowl, { transparencyMode: 1, alpha: 0.3 }),
];

/** Bowls, which show both of their sides, each changed by one of `edits`. */
export async function createBowls(
  engine,
  edits,
  { far = 0, rightHanded = false, isDetailed = false, ...options } = {},
) {
  const scene = Object.assign(new Scene(engine, options), { useRightHandedSystem: rightHanded });
  const rt = EnableRayTracing(scene, { backend: "cpu" });
  const camera = Object.assign(new FreeCamera("camera", new Vector3(far, 7, -4), scene), { minZ: 0.1 });
  camera.setTarget(new Vector3(far, 0.5, 0));
  const ground = CreateGround("ground", { width: 12, height: 12 }, scene);
  Object.assign(ground, { receiveShadows: true }).position.x = far;
  const bowls = edits.map((edit, i) => {
    const bowl = CreateSphere("bowl", { diameter: 1.7, segments: 4, arc: 0.6, updatable: true }, scene);
    Object.assign(bowl, { material: new StandardMaterial("matte", scene), receiveShadows: true });
    bowl.position.set(far + (i % 3) * 1.8 - 1.8, 1, Math.floor(i / 3) * 1.8 - 1.8);
    bowl.rotation.set(0.3, 1.2, 0.2);
    edit(bowl, scene);
    return bowl;
  });
  await new RayTracedShadowGenerator(new DirectionalLight("sun", Vector3.Down(), scene)).whenReadyAsync();
  // As with reflections, which take long to compile and which WebGL2 lacks.
  Object.defineProperty(EffectList.of(rt).runner, "needsOwnMaterials", { value: isDetailed });
  await scene.whenReadyAsync();
  await drawSurfaces(scene);
  return { scene, camera, ground, bowls, isDetailed };
}
