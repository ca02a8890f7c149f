import { availableParallelism, cpus } from "node:os";
import { requestAdapter } from "./harness/gpu.js";
import { countedWork } from "./harness/instructions.js";
import { readOptions } from "./harness/options.js";
import { Report } from "./harness/report.js";
import { elapsed } from "./harness/timing.js";
import { cpuAtlas } from "./suites/cpuAtlas.js";
import { cpuBuild } from "./suites/cpuBuild.js";
import { cpuCollisions } from "./suites/cpuCollisions.js";
import { cpuClashes } from "./suites/cpuClashes.js";
import { cpuCad } from "./suites/cpuCad.js";
import { countFrames, cpuFrames } from "./suites/cpuFrames.js";
import { cpuGrowth } from "./suites/cpuGrowth.js";
import { cpuLines } from "./suites/cpuLines.js";
import { cpuModels } from "./suites/cpuModels.js";
import { cpuPicking } from "./suites/cpuPicking.js";
import { cpuQueries } from "./suites/cpuQueries.js";
import { cpuScenes } from "./suites/cpuScenes.js";
import { cpuTrace } from "./suites/cpuTrace.js";
import { cpuWorkers } from "./suites/cpuWorkers.js";
import { gpuBake } from "./suites/gpuBake.js";
import { gpuBuild } from "./suites/gpuBuild.js";
import { gpuColdStart } from "./suites/gpuColdStart.js";
import { gpuDenoiser } from "./suites/gpuDenoiser.js";
import { gpuEnvironment } from "./suites/gpuEnvironment.js";
import { gpuFilters } from "./suites/gpuFilters.js";
import { gpuGlass } from "./suites/gpuGlass.js";
import { gpuGovernor } from "./suites/gpuGovernor.js";
import { gpuFrames } from "./suites/gpuFrames.js";
import { gpuLamps } from "./suites/gpuLamps.js";
import { gpuLightingError, gpuPaths } from "./suites/gpuLighting.js";
import { gpuMemory } from "./suites/gpuMemory.js";
import { gpuModels } from "./suites/gpuModels.js";
import { gpuPathFrames } from "./suites/gpuPathFrames.js";
import { gpuRayQuery } from "./suites/gpuRayQuery.js";
import { gpuScenes } from "./suites/gpuScenes.js";
import { gpuStart } from "./suites/gpuStart.js";
import { gpuStills } from "./suites/gpuStills.js";
import { gpuTrace } from "./suites/gpuTrace.js";

const suites = {
  "gpu-cold-start": gpuColdStart,
  "gpu-start": gpuStart,
  "gpu-models": gpuModels,
  "gpu-trace": gpuTrace,
  "gpu-build": gpuBuild,
  "gpu-memory": gpuMemory,
  "gpu-ray-query": gpuRayQuery,
  "gpu-scenes": gpuScenes,
  "gpu-filters": gpuFilters,
  "gpu-frames": gpuFrames,
  "gpu-paths": gpuPaths,
  "gpu-stills": gpuStills,
  "gpu-denoiser": gpuDenoiser,
  "gpu-path-frames": gpuPathFrames,
  "gpu-glass": gpuGlass,
  "gpu-bake": gpuBake,
  "gpu-light-error": gpuLightingError,
  "gpu-lamps": gpuLamps,
  "gpu-environment": gpuEnvironment,
  "gpu-governor": gpuGovernor,
  "cpu-models": cpuModels,
  "cpu-trace": cpuTrace,
  "cpu-build": cpuBuild,
  "cpu-workers": cpuWorkers,
  "cpu-scenes": cpuScenes,
  "cpu-picking": cpuPicking,
  "cpu-queries": cpuQueries,
  "cpu-collisions": cpuCollisions,
  "cpu-clashes": cpuClashes,
  "cpu-lines": cpuLines,
  "cpu-cad": cpuCad,
  "cpu-frames": cpuFrames,
  "cpu-growth": cpuGrowth,
  "cpu-atlas": cpuAtlas,
};

async function describeGpu() {
  const { info } = await requestAdapter();
  return `${info.device}, ${info.description}`;
}

const options = readOptions(Object.keys(suites));
if (countedWork) {
  console.log(JSON.stringify(await countFrames(countedWork, options)));
  process.exit(0);
}
const report = new Report(options.out, {
  CPU: `${cpus()[0].model}, ${availableParallelism()} cores`,
  GPU: options.suites.some((name) => name.startsWith("gpu")) ? await describeGpu().catch(() => "none") : "not used",
  Node: process.version,
  Arguments: process.argv.slice(2).join(" ") || "none",
});
for (const name of options.suites) {
  const ms = await elapsed(() => report.guard(name, () => suites[name](report, options)));
  report.print(`\n${name} took ${Math.round(ms / 1000)} s.`);
}
// Dawn keeps the event loop alive.
process.exit(report.failed ? 1 : 0);
