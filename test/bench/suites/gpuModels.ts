import { setTimeout as sleep } from "node:timers/promises";
import { createDeviceAsync } from "../../../src/device/index.js";
import { compareAnswers } from "../harness/answers.js";
import { raiseClocks } from "../harness/clocks.js";
import { withEngine } from "../harness/engine.js";
import { prepareFragmentTrace } from "../harness/fragment.js";
import { gpuTime } from "../harness/gpu.js";
import { format } from "../harness/report.js";
import { around, prepareResident } from "../harness/resident.js";
import { bestOf, geometricMean, rate } from "../harness/timing.js";
import { baked, triangleCount } from "../models/model.js";
import { makeWorkloads, SUNS } from "../models/rays.js";
import { buildModel } from "../models/structures.js";
import { loadUserScene, MODEL_GROUPS } from "../models/userScene.js";
import { createScan } from "../peers/scan.js";
import { buildGpuPeer, preparePeerTrace } from "../peers/threeGpu.js";
import { timeEnabling } from "./sceneRows.js";

/** For each view. */
const IMAGE = [1280, 720];
/** The device gives memory back after a second. */
const REST_MS = 2000;

async function workloadsOf(gpu, model, options) {
  const device = await createDeviceAsync({ gpu });
  try {
    const { tlas } = buildModel(device, model);
    const trace = (rays) => device.traceRaysAsync(tlas, rays);
    return await makeWorkloads(model, options.small ? options.gpuImage : IMAGE, trace, model.views, SUNS);
  } finally {
    device.dispose();
  }
}

/** Gives `{ compute, fragment }`: the rows of each kind of ray. */
async function traceRows(rt, model, options) {
  const { gpu } = rt.device;
  const workloads = await workloadsOf(gpu, model, options);
  const peer = options.withPeer ? await buildGpuPeer(baked(model), options.peerOptions) : null;
  // All is uploaded and compiled first, so that the timings follow each other while the clocks are up.
  const sides = await Promise.all(
    workloads.map(async (workload) => ({
      workload,
      fragment: await prepareFragmentTrace(rt.device, rt.tlas, around(rt.anchor, workload)),
      compute: prepareResident(rt.device, rt.tlas, around(rt.anchor, workload)),
    })),
  );
  for (const side of sides) side.peer = peer && (await preparePeerTrace(gpu, peer.data, side.workload));
  const traces = sides.flatMap(({ compute, peer, fragment }) => [compute, peer, fragment].filter(Boolean));
  for (const trace of traces) await trace.submit();
  for (const key of ["compute", "peer", "fragment"]) {
    const [share, passKind] = key === "fragment" ? [1 / 7, "render"] : [1 / 3, "compute"];
    const repeats = Math.ceil(share * options.repeats);
    for (const { workload, [key]: trace } of sides)
      if (trace) trace.rate = rate(workload.count, await gpuTime(gpu, trace.submit, repeats, passKind));
  }
  const rows = { compute: [], fragment: [] };
  for (const side of sides) {
    const { name, count, anyHit } = side.workload;
    const expected = side.peer ? await side.peer.distancesAsync() : createScan(model)(side.workload);
    for (const [key, list] of Object.entries(rows)) {
      const answers = compareAnswers(model, await side[key].distancesAsync(), expected, anyHit);
      const row = { name: `${model.name} ${name}`, value: side[key].rate, unit: "Mrays/s", answers };
      list.push(
        key === "fragment" ? row : { ...row, peer: side.peer?.rate, minRatio: 2, note: `${format(count)} rays` },
      );
    }
  }
  for (const trace of traces) trace.dispose();
  peer?.data.dispose();
  return rows;
}

/** The peer builds a tree for each distinct mesh here, which is its quickest way. */
async function enablingRow(scene, model, options) {
  const peer = options.withPeer ? await buildGpuPeer(model, options.peerOptions) : null;
  peer?.data.dispose();
  await raiseClocks(scene.getEngine()._device);
  const [value] = await bestOf(options.rounds, () => timeEnabling(scene, "gpu"));
  const note = `${format(triangleCount(model))} distinct triangles, ${format(model.instances.length)} instances`;
  return { name: model.name, value, peer: peer?.ms, unit: "ms", note };
}

async function measure(engine, name, options) {
  const { scene, model } = await loadUserScene(engine, name, options);
  engine.flushFramebuffer();
  const enabling = await enablingRow(scene, model, options);
  const rt = scene.enableRayTracing();
  return { rt, model, enabling, ...(await traceRows(rt, model, options)) };
}

function memoryRow({ rt, model }) {
  const { gpuBytes } = rt.getStatistics();
  const note = `${format(gpuBytes / 1e6)} MB`;
  return { value: gpuBytes / triangleCount(model), unit: "B/triangle", atMost: 45, note };
}

/** Through the scene API, beside three-mesh-bvh at its fastest: the scene baked into one mesh under an SAH tree. */
export function gpuModels(report, options) {
  return withEngine(async (engine) => {
    const all = [];
    for (const { title, names, isReal } of MODEL_GROUPS) {
      const rows = [];
      report.table(`GPU: ${title}, rays resident, three views and three suns, beside three-mesh-bvh baked`);
      for (const name of options.select(...names)) {
        await report.guard(name, async () => {
          all.push({ ...(await measure(engine, name, options)), isReal });
          for (const row of all.at(-1).compute) rows.push(await report.row(row.name, () => row));
        });
      }
      report.mean(rows, 3 * names.length, isReal ? 3 : undefined);
    }
    for (const { title, isReal } of MODEL_GROUPS) {
      const rows = all.filter((one) => one.isReal === isReal).flatMap(({ fragment }) => fragment);
      if (rows.length === 0) continue;
      report.table(`GPU: ${title}, the same rays through traceRay in a fragment shader`);
      for (const row of rows) report.add(row);
      report.add({ name: "geometric mean", value: geometricMean(rows.map(({ value }) => value)), unit: "Mrays/s" });
    }
    report.table("GPU: enable to traceable, beside three-mesh-bvh's build");
    for (const { enabling } of all) report.add(enabling);
    await sleep(REST_MS);
    report.table("GPU: memory at rest, for each distinct triangle");
    for (const one of all) await report.row(one.model.name, () => memoryRow(one));
  });
}
