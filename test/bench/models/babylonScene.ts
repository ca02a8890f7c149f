import { Bone } from "@babylonjs/core/Bones/bone.js";
import { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import "@babylonjs/core/Culling/ray.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Texture } from "@babylonjs/core/Materials/Textures/texture.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import "@babylonjs/core/Meshes/instancedMesh.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import "@babylonjs/core/Meshes/thinInstanceMesh.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Scene } from "@babylonjs/core/scene.js";
import "../../../src/index.js";
import { BONE_COUNT, boneTransform } from "./crowd.js";
import { LEAF_TEXTURE } from "./generated.js";
import { toMatrixElements, transformsByGeometry } from "./model.js";

Logger.LogLevels = Logger.WarningLogLevel | Logger.ErrorLogLevel;

export function createNullEngine() {
  const engine = new NullEngine({ renderWidth: 640, renderHeight: 360 });
  engine.getCaps().instancedArrays = true;
  return engine;
}

const toMatrix = (transform) => Matrix.FromArray(toMatrixElements(transform));

function place(node, transform) {
  node.rotationQuaternion = new Quaternion();
  toMatrix(transform).decompose(node.scaling, node.rotationQuaternion, node.position);
}

function leafMaterial(scene) {
  const { size, texels } = LEAF_TEXTURE;
  const material = new StandardMaterial("leaf", scene);
  material.diffuseTexture = RawTexture.CreateRGBATexture(
    texels,
    size,
    size,
    scene,
    false,
    false,
    Texture.NEAREST_SAMPLINGMODE,
  );
  material.diffuseTexture.hasAlpha = true;
  return material;
}

function createMesh(scene, { positions, indices, uvs, skin }, name) {
  const mesh = new Mesh(name, scene);
  mesh.setVerticesData("position", skin?.positions ?? positions);
  mesh.setIndices(indices);
  if (uvs) {
    mesh.setVerticesData("uv", uvs);
    mesh.material = scene.getMaterialByName("leaf") ?? leafMaterial(scene);
  }
  if (skin) {
    mesh.setVerticesData("matricesIndices", skin.joints);
    mesh.setVerticesData("matricesWeights", skin.weights);
    mesh.skeleton = new Skeleton(name, name, scene);
    for (let bone = 0; bone < BONE_COUNT; bone++) new Bone(`${bone}`, mesh.skeleton, null, Matrix.Identity());
  }
  return mesh;
}

/** Gives the skeletons the pose that `crowd` has at `time`. */
export function poseSkeletons(scene, time) {
  scene.skeletons.forEach((skeleton, character) => {
    skeleton.bones.forEach((bone, index) => place(bone, boneTransform(character, index, time)));
    skeleton.prepare(true);
  });
}

/** The model as a Babylon scene with its camera. Shared geometry makes `InstancedMesh`es, or thin instances. */
export function toBabylonScene(engine, model, { thin = false } = {}) {
  const scene = new Scene(engine);
  scene.useRightHandedSystem = true;
  const camera = new FreeCamera("camera", Vector3.FromArray(model.camera.eye), scene);
  camera.setTarget(camera.position.add(Vector3.FromArray(model.camera.forward)));
  transformsByGeometry(model).forEach((transforms, index) => {
    const mesh = createMesh(scene, model.geometries[index], `mesh ${index}`);
    if (thin) {
      mesh.thinInstanceSetBuffer("matrix", new Float32Array(transforms.flatMap(toMatrixElements)));
      mesh.thinInstanceEnablePicking = true;
    } else {
      transforms.forEach((transform, i) => place(i === 0 ? mesh : mesh.createInstance(`instance ${i}`), transform));
    }
  });
  poseSkeletons(scene, 0);
  for (const mesh of scene.meshes) mesh.computeWorldMatrix(true);
  return scene;
}
