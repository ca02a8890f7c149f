import type { Kernel, KernelResources } from "../backend.js";
import type { View } from "../../gbuffer/view.js";
import { ViewResources } from "../../gbuffer/viewResources.js";
import type { GlImage } from "./glContext.js";
import type { WebGlBackend } from "./webGlBackend.js";
import type { GlProgram } from "./glProgram.js";

/** A compute shader as a fragment shader. It runs once for each texel of its outputs, whatever the workgroups. */
export class GlKernel implements Kernel {
  private current: { sceneCode: string; program: GlProgram } | null = null;

  /** @param source Asked again whenever the scene's code changes. */
  constructor(
    private readonly backend: WebGlBackend,
    private readonly name: string,
    private readonly source: () => string,
  ) {}

  prepareAsync(): Promise<void> {
    return this.program.prepareAsync();
  }

  dispatch(view: View | null, resources: KernelResources): void {
    const { backend, program } = this;
    const ofView = view && ViewResources.of(backend, view);
    const { width, height } = resources[program.outputs[0]] as GlImage;
    const viewed = ofView && { rtView: ofView.uniforms, rtSurfaces: ofView.surfaces };
    program.draw({ ...backend.resources, ...viewed, ...resources }, [0, 0, width, height]);
  }

  private get program(): GlProgram {
    const { code } = this.backend;
    if (code !== this.current?.sceneCode) {
      this.current = { sceneCode: code, program: this.backend.programOf(this.name, this.source()) };
    }
    return this.current.program;
  }
}
