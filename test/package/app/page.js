// What a bundler is given.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { Scene } from "@babylonjs/core/scene.js";
import { RayTracedShadowGenerator } from "babylon-raytracing";
import { run } from "./main.js";
import { drawShadow } from "./shadow.js";

const classes = { CreateBox, CreateGround, DirectionalLight, FreeCamera, Scene, Vector3, WebGPUEngine };
window.app = { run, drawShadow: () => drawShadow(classes, { RayTracedShadowGenerator }) };
