import type { FrameGraph } from "@babylonjs/core/FrameGraph/frameGraph.js";
import { FrameGraphTask } from "@babylonjs/core/FrameGraph/frameGraphTask.js";
import type { FrameGraphObjectRendererTask } from "@babylonjs/core/FrameGraph/Tasks/Rendering/objectRendererTask.js";
import { isGraphScreenshot } from "../../babylon/screenshots.js";
import { fail } from "../../dxr/errors.js";
import { findRayTracing } from "../../runtime/rayTracing.js";
import { EffectList } from "./effectList.js";
import { graphTasks, type GraphDraw } from "./graphPasses.js";

/** Traces all of a scene's effects for one object renderer task. Add it to the graph just before that task. */
export class FrameGraphRayTracingTask extends FrameGraphTask {
  constructor(
    name: string,
    frameGraph: FrameGraph,
    readonly rendererTask: FrameGraphObjectRendererTask,
  ) {
    if (!rendererTask?.objectRenderer) fail("rendererTask", "must be a FrameGraphObjectRendererTask");
    super(name, frameGraph);
    const { scene } = frameGraph;
    graphTasks.set(scene, (graphTasks.get(scene) ?? new Set<FrameGraphRayTracingTask>()).add(this));
    this.effects?.changed();
  }

  private get effects(): EffectList | null {
    const rt = findRayTracing(this._frameGraph.scene);
    return rt && EffectList.of(rt);
  }

  private get draw(): GraphDraw {
    const { rendererTask } = this;
    const graph = this._frameGraph;
    const { textureManager, engine } = graph;
    const [target] = [rendererTask.targetTexture].flat();
    const size = textureManager.isBackbuffer(target)
      ? { width: engine.getRenderWidth(true), height: engine.getRenderHeight(true) }
      : textureManager.getTextureDescription(target).size;
    return { rendererTask, size, isScreenshot: isGraphScreenshot(graph) };
  }

  override getClassName(): string {
    return "FrameGraphRayTracingTask";
  }

  override isReady(): boolean {
    const list = this.effects;
    if (!list?.effects.size) return true;
    if (!list.isReady()) return false;
    const isWaiting = isGraphScreenshot(this._frameGraph) && !this.disabled;
    return !isWaiting || (list.runner?.active ?? []).every((technique) => technique.isReadyForScreenshot(this.draw));
  }

  record(): void {
    const { scene } = this._frameGraph;
    this._frameGraph.addPass(this.name).setExecuteFunc((context) => {
      const { camera, objectList } = this.rendererTask;
      const { draw } = this;
      this.effects?.runner?.beforeGraphDraw(draw);
      const data = objectList.meshes ?? scene.meshes;
      context.saveDepthStates();
      context.setDepthStates(true, true);
      context.renderUnmanaged({
        render: () => this.effects?.runner?.renderView(camera, { data, length: data.length }, draw.size),
      });
      context.restoreDepthStates();
    });
    this._frameGraph.addPass(`${this.name}_disabled`, true).setExecuteFunc(() => {});
  }

  override dispose(): void {
    graphTasks.get(this._frameGraph.scene)?.delete(this);
    this.effects?.changed();
    super.dispose();
  }
}
