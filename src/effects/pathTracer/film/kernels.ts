import type { Backend, Kernel } from "../../../render/backend/backend.js";
import { link } from "../../../shader/module.js";
import blendPreview from "./blendPreview.wgsl";
import developCells from "./developCells.wgsl";
import developRaw from "./developRaw.wgsl";
import developTile from "./developTile.wgsl";
import gather from "./gather.wgsl";
import readLayer from "./readLayer.wgsl";

const SHADERS = { blendPreview, developCells, developRaw, developTile, gather, readLayer };

export type FilmKernels = Record<keyof typeof SHADERS, Kernel>;

export function createFilmKernels(backend: Backend): FilmKernels {
  const kernels = Object.entries(SHADERS).map(([name, shader]) => [name, backend.createKernel(name, link(shader))]);
  return Object.fromEntries(kernels) as FilmKernels;
}
