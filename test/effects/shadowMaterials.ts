// One material of each kind that can receive shadows, and an area light, with nothing downloaded.
import { RectAreaLight } from "@babylonjs/core/Lights/rectAreaLight.js";
import "@babylonjs/core/Materials/colorCurves.js";
import "@babylonjs/core/Materials/imageProcessingConfiguration.js";
import { FragmentOutputBlock } from "@babylonjs/core/Materials/Node/Blocks/Fragment/fragmentOutputBlock.js";
import { InputBlock } from "@babylonjs/core/Materials/Node/Blocks/Input/inputBlock.js";
import { TransformBlock } from "@babylonjs/core/Materials/Node/Blocks/transformBlock.js";
import { VertexOutputBlock } from "@babylonjs/core/Materials/Node/Blocks/Vertex/vertexOutputBlock.js";
import { NodeMaterialSystemValues } from "@babylonjs/core/Materials/Node/Enums/nodeMaterialSystemValues.js";
import { NodeMaterial } from "@babylonjs/core/Materials/Node/nodeMaterial.js";
import { OpenPBRMaterial } from "@babylonjs/core/Materials/PBR/openpbrMaterial.js";
import { PBRMaterial } from "@babylonjs/core/Materials/PBR/pbrMaterial.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { BindRayTracedShadows, RayTracedShadowBlock } from "../../src/pure.js";

const vertexSource = `
attribute position: vec3f;
attribute normal: vec3f;
uniform world: mat4x4f;
uniform viewProjection: mat4x4f;
varying vPosition: vec3f;
varying vNormal: vec3f;
@vertex
fn main(input: VertexInputs) -> FragmentInputs {
  let position = uniforms.world * vec4f(vertexInputs.position, 1.0);
  vertexOutputs.position = uniforms.viewProjection * position;
  vertexOutputs.vPosition = position.xyz;
  vertexOutputs.vNormal = (uniforms.world * vec4f(vertexInputs.normal, 0.0)).xyz;
}`;

const fragmentSource = `
varying vPosition: vec3f;
varying vNormal: vec3f;
#include<rayTracedShadows>
@fragment
fn main(input: FragmentInputs) -> FragmentOutputs {
  let shadow = rayTracedShadow(0, fragmentInputs.vPosition, fragmentInputs.vNormal);
  fragmentOutputs.color = vec4f(vec3f(shadow), 1.0);
}`;

function shader(scene, light) {
  const options = { attributes: ["position", "normal"], uniforms: ["world", "viewProjection"] };
  const material = new ShaderMaterial(
    "shader",
    scene,
    { vertexSource, fragmentSource },
    { ...options, shaderLanguage: ShaderLanguage.WGSL },
  );
  BindRayTracedShadows(material, [light]);
  return material;
}

export const systemValue = (name) => new InputBlock(name).setAsSystemValue(NodeMaterialSystemValues[name]).output;

/** `shade` makes the colour's output from those of the position and the normal. */
export async function buildNodeMaterial(scene, shade, isGlsl = !scene.getEngine().isWebGPU) {
  const attribute = (name) => new InputBlock(name).setAsAttribute(name).output;
  const transform = (vector, matrix, w) => {
    const block = Object.assign(new TransformBlock("transform"), { complementW: w });
    vector.connectTo(block.vector);
    systemValue(matrix).connectTo(block.transform);
    return block.output;
  };
  const position = transform(attribute("position"), "World", 1);
  const [vertex, fragment] = [new VertexOutputBlock("vertex"), new FragmentOutputBlock("fragment")];
  transform(position, "ViewProjection", 1).connectTo(vertex.vector);
  shade(position, transform(attribute("normal"), "World", 0)).connectTo(fragment.rgb);
  const shaderLanguage = isGlsl ? ShaderLanguage.GLSL : ShaderLanguage.WGSL;
  const material = new NodeMaterial("node", scene, { shaderLanguage });
  material.addOutputNode(vertex).addOutputNode(fragment);
  // Through a save and a load, which every block must survive.
  const copy = NodeMaterial.Parse(material.serialize(), scene, "", shaderLanguage);
  await new Promise((built) => (copy.buildIsInProgress ? copy.onBuildObservable.addOnce(built) : built()));
  return copy;
}

function node(scene, light, isGlsl) {
  const shade = (position, normal) => {
    const block = new RayTracedShadowBlock("shadow", light);
    position.connectTo(block.worldPosition);
    normal.connectTo(block.worldNormal);
    return block.shadow;
  };
  return buildNodeMaterial(scene, shade, isGlsl);
}

export const flat = (scene, ...texel) => RawTexture.CreateRGBATexture(Uint8Array.from(texel), 1, 1, scene);

export function openPbr(scene) {
  OpenPBRMaterial._noiseTextures[scene.uniqueId] ??= flat(scene, 128, 128, 128, 255);
  return new OpenPBRMaterial("openPbr", scene);
}

export const MATERIALS = {
  standard: (scene) => new StandardMaterial("standard", scene),
  pbr: (scene) => Object.assign(new PBRMaterial("pbr", scene), { metallic: 0, roughness: 0.6 }),
  openPbr,
  node,
  shader,
};

/** It shines on the origin. The tables that it would download only shape highlights. */
export function createAreaLight(scene, position) {
  scene._ltcTextures ??= { LTC1: flat(scene, 255, 0, 0, 255), LTC2: flat(scene, 0, 0, 0, 255) };
  const light = new RectAreaLight("area", Vector3.Zero(), 0.5, 0.5, scene);
  light.intensity = 150;
  light.parent = new TransformNode("mount", scene);
  light.parent.position = position;
  light.parent.lookAt(position.scale(2));
  return light;
}
