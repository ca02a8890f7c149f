import { deserializeStructure } from "../../../src/bvh/serialization.js";
import { treeStatistics } from "../../support/treeStatistics.js";
import { BuildFlags, createDeviceAsync } from "../../../src/device/index.js";
import { gpuTime, requestGpu } from "../harness/gpu.js";
import { format } from "../harness/report.js";
import { traceResident } from "../harness/resident.js";
import { loadModel } from "../models/catalogue.js";
import { crowd } from "../models/crowd.js";
import { deformed, moved, triangleCount } from "../models/model.js";
import { makeWorkloads } from "../models/rays.js";
import { buildModel, packInstances, writeVertices } from "../models/structures.js";
import { residentRow } from "./gpuRows.js";
import { spotCheck } from "./spotCheck.js";

const FLAGS = ["None", "PreferFastTrace", "PreferFastBuild", "AllowUpdate", "MinimizeMemory"];
const BUILD_MS = { sponza: 2, "1m": 4 };

async function sahCost(device, blas) {
  const { shape, words } = deserializeStructure(await device.serializeAsync(blas));
  return treeStatistics(shape, words).sahCost;
}

async function cpuSahCost(model) {
  const device = await createDeviceAsync();
  const cost = await sahCost(device, buildModel(device, model).blases[0]);
  device.dispose();
  return cost;
}

/** Times `record` on the GPU, then checks that the TLAS it returns, rebuilt if need be, holds `model`. */
async function timedRow(device, model, record, finalTlas, { repeats }) {
  const value = await gpuTime(device.gpu, () => (record(), device.flush()), repeats);
  return { value, unit: "ms", answers: await spotCheck(device, finalTlas(), model) };
}

/** What one flag does to a one-mesh model's build time, trace rate, size and tree. */
async function flagRows(report, device, model, flag, baseline, options) {
  const flags = BuildFlags[flag] | BuildFlags.AllowCompaction;
  const built = buildModel(device, model, flags);
  const { tlas, blases, geometries, topInputs } = built;
  const isDefault = flag === "None";
  await report.row(`${flag}: BLAS, GPU time`, async () => ({
    ...(await timedRow(
      device,
      model,
      () => device.build(geometries[0].inputs(flags), blases[0]),
      () => device.build(topInputs, tlas),
      options,
    )),
    atMost: { None: BUILD_MS[model.name], PreferFastBuild: BUILD_MS[model.name] / 2 }[flag],
  }));
  if (!isDefault) {
    await report.row(`${flag}: diffuse rays, beside None`, () =>
      residentRow(device, tlas, model, baseline.diffuse, baseline, options),
    );
  }
  await report.row(`${flag}: SAH cost over the CPU's`, async () => {
    const cost = await sahCost(device, blases[0]);
    return { value: cost / baseline.cost, unit: "times", atMost: isDefault ? 1.05 : undefined, note: format(cost) };
  });
  await report.row(`${flag}: size, compacted`, async () => {
    const note = `${format(blases[0].byteLength / triangleCount(model))} before`;
    const { byteLength } = await device.compactAsync(blases[0], blases[0]);
    return { value: byteLength / triangleCount(model), unit: "B/triangle", atMost: isDefault ? 45 : undefined, note };
  });
  built.dispose();
}

async function flagTable(report, device, name, options) {
  const model = await loadModel(name, options);
  report.table(`GPU: build flags on ${name} (${triangleCount(model)} triangles)`);
  const { tlas, dispose } = buildModel(device, model);
  const [, diffuse] = await makeWorkloads(model, options.gpuImage, (rays) => device.traceRaysAsync(tlas, rays));
  const baseline = {
    diffuse,
    ...(await traceResident(device, tlas, diffuse, options.repeats)),
    cost: await cpuSahCost(model),
  };
  dispose();
  for (const flag of FLAGS) await report.guard(flag, () => flagRows(report, device, model, flag, baseline, options));
}

async function refitRow(device, model, changed, options) {
  const built = buildModel(device, model, BuildFlags.AllowUpdate);
  writeVertices(device, built, changed);
  const refit = () =>
    built.blases.forEach((blas, i) => device.update(blas, built.geometries[i].inputs(BuildFlags.AllowUpdate)));
  const row = await timedRow(device, changed, refit, () => device.build(built.topInputs, built.tlas), options);
  built.dispose();
  return row;
}

/** Rebuilds or updates a TLAS whose instances have all moved. */
async function topLevelRow(device, model, flags, options) {
  const { tlas, blases, topInputs, dispose } = buildModel(device, model);
  const [inputs, changed] = [{ ...topInputs, flags }, moved(model)];
  device.build(inputs, tlas);
  device.writeBuffer(inputs.instanceDescs, packInstances(changed, blases));
  const record = () => (flags & BuildFlags.AllowUpdate ? device.update(tlas, inputs) : device.build(inputs, tlas));
  const row = await timedRow(device, changed, record, () => tlas, options);
  dispose();
  return row;
}

async function manyMeshesRow(device, model, options) {
  const { tlas, blases, geometries, topInputs, dispose } = buildModel(device, model);
  const rebuild = () => blases.forEach((blas, i) => device.build(geometries[i].inputs(), blas));
  const row = await timedRow(device, model, rebuild, () => device.build(topInputs, tlas), options);
  dispose();
  return row;
}

/** GPU time of builds and refits, and the trees that they give. */
export async function gpuBuild(report, options) {
  const gpu = await requestGpu();
  const device = await createDeviceAsync({ gpu });
  for (const name of options.select("sponza", "1m"))
    await report.guard(name, () => flagTable(report, device, name, options));

  report.table("GPU: refits, top levels and many meshes, GPU time");
  const rows = [
    ["sponza", "refit", (model) => refitRow(device, model, deformed(model), options)],
    ["1m", "refit", (model) => refitRow(device, model, deformed(model), options), 0.5],
    [
      "crowd",
      "refit",
      (model) => refitRow(device, model, { ...model, ...crowd(model.instances.length - 1, 1) }, options),
    ],
    ["small-meshes", "all BLASes", (model) => manyMeshesRow(device, model, options)],
    ["instances-100k", "TLAS build", (model) => topLevelRow(device, model, BuildFlags.None, options), 1],
    ["instances-100k", "TLAS fast build", (model) => topLevelRow(device, model, BuildFlags.PreferFastBuild, options)],
    ["instances-100k", "TLAS update", (model) => topLevelRow(device, model, BuildFlags.AllowUpdate, options)],
  ];
  for (const [name, label, measure, atMost] of rows) {
    if (options.select(name).length === 0) continue;
    await report.row(`${name}: ${label}`, async () => ({ ...(await measure(await loadModel(name, options))), atMost }));
  }
  device.dispose();
}
