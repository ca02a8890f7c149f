import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Scene } from "@babylonjs/core/scene.js";

/** What a demo's file resolves to once it is running. The gallery needs it only to hand over the user's files. */
export interface RunningDemo {
  /** The first is the main one. A model is loaded into each. */
  scenes: Scene[];
  /** A model is scaled and moved to stand here, and loses its lights. Without this it stays as it was made. */
  stand?: { foot: Vector3; size: number };
  /** Gets a model for each scene. They are in their scenes already, and those before them are gone. */
  onModel?(...models: AssetContainer[]): void;
  /** In place of `onModel`: gets only the shape, as three corners for each triangle, in the cube from -1 to 1. */
  onShape?(corners: Vector3[]): void;
  onSky?(url: string, extension: string): Promise<void>;
}

/** One page of the playground. */
export interface Demo {
  title: string;
  about: string;
  needsWebGpu?: boolean;
  /** Importing the file runs it. */
  load(): Promise<{ default: Promise<RunningDemo> }>;
}

/** By the value of `?demo=`, which is also the file's name. The first is the default. */
export const demos: Record<string, Demo> = {
  viewer: {
    title: "Viewer",
    about: "Drag the line to compare, and anywhere else to orbit. Hover or tap to pick.",
    load: () => import("./demos/viewer.js"),
  },
  cad: {
    title: "CAD",
    about: "Hover or tap to name a part. Choose a tool to draw a lasso, or to measure between two points.",
    load: () => import("./demos/cad.js"),
  },
  lighting: {
    title: "Bounced light",
    about: "A room lit by a moving sun, the sky and two lamps. Nothing is baked.",
    load: () => import("./demos/lighting.js"),
  },
  bake: {
    title: "Bake",
    about: "Bake this courtyard, or a model that you bring, and download its light for devices that cannot trace.",
    load: () => import("./demos/bake.js"),
  },
  shadows: {
    title: "Shadows",
    about: "Sharp where things touch, and softer with distance. There is no bias to tune.",
    load: () => import("./demos/shadows.js"),
  },
  occlusion: {
    title: "Occlusion",
    about: "Sky light, dimmed by whatever is near, on screen or not.",
    load: () => import("./demos/occlusion.js"),
  },
  character: {
    title: "Character",
    about: "Walk with W, A, S and D, or tap where to go. Space jumps.",
    load: () => import("./demos/character.js"),
  },
  lidar: {
    title: "Lidar",
    about: "Each turn of the sensor is one batch of rays. Its points are coloured by range.",
    load: () => import("./demos/lidar.js"),
  },
  spheres: {
    title: "Spheres",
    about: "Boxes in a BLAS, and a RayQuery in a ShaderMaterial that finds the sphere in each.",
    needsWebGpu: true,
    load: () => import("./demos/spheres.js"),
  },
  instances: {
    title: "Instances",
    about: "A compute shader writes every instance desc, and the TLAS is rebuilt each frame on the GPU.",
    needsWebGpu: true,
    load: () => import("./demos/instances.js"),
  },
};
