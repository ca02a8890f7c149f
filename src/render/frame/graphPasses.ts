import type { FrameGraphObjectRendererTask } from "@babylonjs/core/FrameGraph/Tasks/Rendering/objectRendererTask.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";

/** By scene, the frame graph's ray tracing tasks, each with the task whose draws read its signals. */
export const graphTasks = new WeakMap<Scene, Set<{ readonly rendererTask: FrameGraphObjectRendererTask }>>();

/** What a frame graph is about to draw. */
export interface GraphDraw {
  readonly rendererTask: FrameGraphObjectRendererTask;
  /** Of its target. */
  readonly size: { readonly width: number; readonly height: number };
  /** Whether it is for `CreateScreenshotForFrameGraphAsync`. */
  readonly isScreenshot: boolean;
}
