import { parseArgs } from "node:util";
import { FRAME_SCENES } from "../frames/scenes.js";
import { MODEL_NAMES } from "../models/catalogue.js";
import { STILLS } from "../stills/scenes.js";
import { elapsed, processorClock, wallClock } from "./timing.js";

const SCENE_NAMES = [...new Set([...MODEL_NAMES, ...Object.keys(FRAME_SCENES), ...Object.keys(STILLS), "cornell"])];

function usage(suites) {
  return `npm run bench -- [SUITE...] [OPTIONS]     runs the suites, all of them by default
npm run bench:bundle                      writes .gpu/bench.mjs, which needs only Node and the webgpu package

Suites: ${suites.join(", ")}. "gpu" and "cpu" stand for all that start so.

  --scenes A,B    only these of: ${SCENE_NAMES.join(", ")}
  --models DIR    a folder of .glb files, before $RAYTRACING_MODELS and $RAYTRACING_SHOWCASE
  --out DIR       where bench.md and bench.json go; default out
  --small         few rays, small scenes and few repeats: checks the benchmark itself, on any driver
  --cpu-time      times work on one thread by processor time, which a busy machine disturbs less than the clock
  --no-peer       leaves out three-mesh-bvh and three-gpu-pathtracer, and the checks against them
  --peer-max N    skips three-mesh-bvh on scenes of more triangles than this; default 2e6
  --peer-leaf N   three-mesh-bvh's targetLeafSize, in place of its default
  --megakernel    gpu-stills runs three-gpu-pathtracer's megakernel, and not its wavefront kernel, which is faster on an H200`;
}

function exitWith(message, status) {
  console.error(message);
  process.exit(status);
}

/** Reads the command line. */
export function readOptions(suiteNames) {
  const [string, boolean] = [{ type: "string" }, { type: "boolean" }];
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      scenes: string,
      models: string,
      out: string,
      small: boolean,
      "cpu-time": boolean,
      "no-peer": boolean,
      "peer-max": string,
      "peer-leaf": string,
      megakernel: boolean,
      help: boolean,
    },
  });
  if (values.help) exitWith(usage(suiteNames), 0);
  const expand = (word) => suiteNames.filter((name) => name === word || name.startsWith(`${word}-`));
  const scenes = values.scenes?.split(",");
  const unknown =
    positionals.find((word) => expand(word).length === 0) ?? scenes?.find((name) => !SCENE_NAMES.includes(name));
  if (unknown) exitWith(`Unknown suite or scene "${unknown}"\n\n${usage(suiteNames)}`, 2);
  const { small = false, models, out = "out" } = values;
  const clock = values["cpu-time"] ? processorClock : wallClock;
  return {
    suites: positionals.length > 0 ? positionals.flatMap(expand) : suiteNames,
    small,
    models,
    out,
    withPeer: !values["no-peer"],
    peerTriangles: Number(values["peer-max"] ?? 2e6),
    peerOptions: values["peer-leaf"] ? { targetLeafSize: Number(values["peer-leaf"]) } : {},
    peerKernel: values.megakernel ? "megakernel" : "wavefront",
    gpuImage: small ? [64, 36] : [1920, 1080],
    cpuImage: small ? [64, 36] : [640, 360],
    /** Of work timed on the GPU; the median counts. */
    repeats: small ? 1 : 20,
    /** Of work timed by the clock; the best counts. */
    rounds: small ? 1 : 3,
    /** These two time work on one thread. */
    clock,
    time: (work) => elapsed(work, clock),
    /** Those of the scenes that were asked for. */
    select: (...names) => names.filter((name) => !scenes || scenes.includes(name)),
  };
}
