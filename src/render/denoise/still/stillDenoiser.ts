import { link, type ShaderModule } from "../../../shader/module.js";
import type { Backend, Image, Kernel, Resources } from "../../backend/backend.js";
import { groupsOver } from "../../gbuffer/grid.js";
import estimateNoise from "./estimateNoise.wgsl";
import limitChange from "./limitChange.wgsl";
import smooth from "./smooth.wgsl";
import steadyGuides from "./steadyGuides.wgsl";
import { tuningsFor } from "./tuning.js";
import unwalled from "./unwalled.wgsl";

const LEVELS = 5;
const SIGNAL_COUNT = 3;

function createKernels(backend: Backend, walls: ShaderModule): Kernel[] {
  const shaders = Object.entries({ steadyGuides, estimateNoise, smooth, limitChange });
  return shaders.map(([name, shader]) =>
    backend.createKernel(`still denoiser ${name}`, link(shader, ...(shader === smooth ? [walls] : []))),
  );
}

/**
 * Denoises an image of means of samples, guided by its albedos and normals. It knows no camera and keeps no history.
 * It needs a back end with workgroups.
 */
export class StillDenoiser {
  /** How far away a texel can change another: the levels, and the windows of the other passes. */
  static readonly reach = 2 ** LEVELS - 1 + 2 + 2 + 1;
  private readonly kernels: Kernel[];
  /** The three inputs, and the first two once they are steadied. */
  private readonly guides: Image[];
  /** The input, which is written over, and two more. */
  private readonly signals: Image[];

  /** @param walls Defines `reaches` of smooth.wgsl. */
  constructor(backend: Backend, width: number, height: number, walls: ShaderModule = unwalled) {
    const create = (name: string, length: number, layers?: number): Image[] =>
      Array.from({ length }, () => backend.createImage(name, { width, height, layers, format: "rgba16float" }));
    this.guides = create("denoiser guide", 5);
    this.signals = create("denoiser signals", 3, SIGNAL_COUNT);
    this.kernels = createKernels(backend, walls);
  }

  static async prepareAsync(backend: Backend, walls: ShaderModule = unwalled): Promise<void> {
    await Promise.all(createKernels(backend, walls).map((kernel) => kernel.prepareAsync()));
  }

  /**
   * What the caller fills before each run, from the corner on, with finite half floats. `signals` has three layers:
   * direct light, the rest, and shares such as an alpha. They, `albedos` and `normals` have a standard error in the
   * last channel: of a signal's brightness, and of a guide as a vector. estimateNoise.wgsl describes `halves`; 1 stands for independent samples.
   */
  get inputs(): Resources {
    const [albedos, normals, halves] = this.guides.map(({ view }) => view);
    return { albedos, normals, halves, signals: this.signals[0].view };
  }

  /** Filters a part of this size, and returns the signals. Their last channel is the error before filtering. */
  run(size: { readonly width: number; readonly height: number }, sampleCount: number, ofWalls: Resources = {}): object {
    const [steady, estimate, smoothLevel, limit] = this.kernels;
    const [first, second, noisy] = this.signals.map(({ view }) => view);
    const shared = { size: [size.width, size.height], sampleCount, tunings: tuningsFor(sampleCount) };
    const [columns, rows] = groupsOver(size);
    const [noisyAlbedos, noisyNormals, halves, albedos, normals] = this.guides.map(({ view }) => view);
    steady.dispatch({ settings: shared, noisyAlbedos, noisyNormals, albedos, normals }, [columns, rows]);
    let input = first;
    const run = (kernel: Kernel, output: object = input === first ? second : first, level: number = 0): void => {
      const resources = { ...ofWalls, albedos, normals, halves, settings: { ...shared, level }, noisy, input, output };
      kernel.dispatch(resources, [columns, SIGNAL_COUNT * rows]);
      input = output;
    };
    run(estimate, noisy);
    for (let level = 0; level < LEVELS; level++) run(smoothLevel, undefined, level);
    run(limit);
    return input;
  }

  dispose(): void {
    for (const image of [...this.guides, ...this.signals]) image.dispose();
  }
}
