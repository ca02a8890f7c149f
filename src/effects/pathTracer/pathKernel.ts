import type { Kernel } from "../../render/backend/backend.js";
import type { TracedScene } from "../../render/scene/tracedScene.js";
import { createLayeredKernel } from "../../render/shading/layeredKernel.js";
import { declareConstants } from "../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import type { Turn } from "./accumulator.js";

/** The more threads shade together, the fewer times the code is fetched. */
const GROUP_SIZE = 256;
/** More paths for each thread even out their lengths, as long as there are workgroups enough to fill a large GPU. */
const PATHS_PER_THREAD = 16;
const MIN_GROUPS = 512;
const MAX_GROUPS = 65_535;

/** A kernel on pathQueue.wgsl, which traces a turn. It shares the items out by itself, whatever workgroups it is given. */
export function createPathKernel(
  traced: TracedScene,
  { limits }: GPUDevice,
  name: string,
  module: ShaderModule,
): Kernel {
  const size = Math.min(GROUP_SIZE, limits.maxComputeInvocationsPerWorkgroup);
  const kernel = createLayeredKernel(traced, name, module, wgsl(declareConstants("", { PATH_GROUP_SIZE: size })));
  return {
    prepareAsync: kernel.prepareAsync,
    dispatch: (resources) => {
      const { itemCount, sampleCount } = resources.turn as Turn;
      const itemsPerThread = Math.floor(Math.min(PATHS_PER_THREAD / sampleCount, itemCount / (size * MIN_GROUPS)));
      const groupItems = size * Math.max(itemsPerThread, Math.ceil(itemCount / (size * MAX_GROUPS)));
      kernel.dispatch({ ...resources, work: { groupItems } }, [Math.ceil(itemCount / groupItems), 1]);
    },
  };
}
