import type { Scene } from "@babylonjs/core/scene.js";

/** One page of the playground. */
export interface Demo {
  title: string;
  about: string;
  needsWebGpu?: boolean;
  /** `start` fills an empty scene. The shell renders it. */
  load(): Promise<{ start(scene: Scene): Promise<void> }>;
}

/** By the value of `?demo=`. The first is the default. */
export const demos: Record<string, Demo> = {
  picking: {
    title: "Pick and trace",
    about: "Hover to pick. Drag to orbit, or to move the divider.",
    load: () => import("./demos/picking.js"),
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
  lighting: {
    title: "Bounced light",
    about: "A room lit by a moving sun, the sky and two lamps. Nothing is baked.",
    load: () => import("./demos/lighting.js"),
  },
  spheres: {
    title: "Procedural spheres",
    about: "Boxes in a BLAS, and a RayQuery in a ShaderMaterial that finds the sphere in each.",
    needsWebGpu: true,
    load: () => import("./demos/spheres.js"),
  },
  instances: {
    title: "Moving instances",
    about: "A compute shader writes every instance desc, and the TLAS is rebuilt each frame on the GPU.",
    needsWebGpu: true,
    load: () => import("./demos/instances.js"),
  },
  character: {
    title: "Character",
    about: "The character controller walks the level. W, A, S and D take over; Space jumps.",
    load: () => import("./demos/character.js"),
  },
  lidar: {
    title: "Lidar",
    about: "Each turn of the sensor is one batch of rays. Its points are coloured by range.",
    load: () => import("./demos/lidar.js"),
  },
};
