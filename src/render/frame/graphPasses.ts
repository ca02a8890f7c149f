import type { FrameGraphObjectRendererTask } from "@babylonjs/core/FrameGraph/Tasks/Rendering/objectRendererTask.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";

/** By scene, the frame graph's ray tracing tasks, each with the task whose draws read its signals. */
export const graphTasks = new WeakMap<Scene, Set<{ readonly rendererTask: FrameGraphObjectRendererTask }>>();
