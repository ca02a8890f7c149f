import { CENTER, MeshBVH, ObjectBVH, SAH } from "three-mesh-bvh";
import { BuildFlags, createDeviceAsync, HIT_BYTES } from "../../../src/device/index.js";
import { allocatedBytes } from "../harness/memory.js";
import { format } from "../harness/report.js";
import { bestOf } from "../harness/timing.js";
import { loadModel } from "../models/catalogue.js";
import { deformed, moved, toMatrixElements } from "../models/model.js";
import { primaryRays, workload } from "../models/rays.js";
import { buildModel, packInstances, writeVertices } from "../models/structures.js";
import { toThreeGeometry, toThreeScene } from "../peers/threeScene.js";
import { traceOnOneThread } from "./cpuTrace.js";
import { scalingRows } from "./scalingRows.js";
import { spotCheck } from "./spotCheck.js";

/** Short work gets this many times the rounds. */
const SHORT_WORK = 7;

const timed = (time, device, record) => () => time(() => (record(), device.flush()));

function peerBuild(time, model, options) {
  const geometry = toThreeGeometry(model.geometries[0]);
  return time(() => new MeshBVH(geometry, options));
}

/** @param strategy The peer's, or null for no peer. */
async function buildRow(device, model, flags, strategy, { rounds, time, withPeer, peerOptions }) {
  const { tlas, blases, geometries, topInputs, dispose } = buildModel(device, model, flags);
  const [value, peer] = await bestOf(
    rounds,
    timed(time, device, () => device.build(geometries[0].inputs(flags), blases[0])),
    withPeer && strategy !== null && (() => peerBuild(time, model, { strategy, ...peerOptions })),
  );
  const answers = await spotCheck(device, device.build(topInputs, tlas), model);
  const { byteLength } = blases[0];
  dispose();
  return { value, peer, unit: "ms", answers, byteLength };
}

async function refitRow(device, model, { rounds, time, withPeer }) {
  const changed = deformed(model);
  const built = buildModel(device, model, BuildFlags.AllowUpdate);
  writeVertices(device, built, changed);
  const bvh = withPeer && new MeshBVH(toThreeGeometry(model.geometries[0]), { strategy: SAH });
  if (bvh) bvh.geometry.attributes.position.array = changed.geometries[0].positions;
  const [value, peer] = await bestOf(
    SHORT_WORK * rounds,
    timed(time, device, () => device.update(built.blases[0], built.geometries[0].inputs(BuildFlags.AllowUpdate))),
    bvh && (() => time(() => bvh.refit())),
  );
  const answers = await spotCheck(device, device.build(built.topInputs, built.tlas), changed);
  built.dispose();
  return { value, peer, unit: "ms", answers, minRatio: 2 };
}

/** From new transforms in each side's own format to a current top level, by refit or by rebuild. */
async function movingRow(device, model, flags, { rounds, time, withPeer }) {
  const isRefit = flags === BuildFlags.AllowUpdate;
  const changed = moved(model);
  const { tlas, blases, topInputs, dispose } = buildModel(device, model);
  const inputs = { ...topInputs, flags };
  device.build(inputs, tlas);
  device.writeBuffer(inputs.instanceDescs, packInstances(changed, blases));
  const root = toThreeScene(model);
  const bvh = new ObjectBVH(root);
  root.children[0].instanceMatrix.array.set(changed.instances.flatMap(({ transform }) => toMatrixElements(transform)));
  const [value, peer] = await bestOf(
    SHORT_WORK * rounds,
    timed(time, device, () => (isRefit ? device.update(tlas, inputs) : device.build(inputs, tlas))),
    withPeer && (() => time(() => (isRefit ? bvh.refit() : new ObjectBVH(root)))),
  );
  const answers = await spotCheck(device, tlas, changed);
  dispose();
  return { value, peer, unit: "ms", answers, minRatio: 5 };
}

function allocationRow(device, model, { cpuImage }) {
  const { tlas, dispose } = buildModel(device, model);
  const primary = workload("primary", primaryRays(model, ...cpuImage));
  const hits = new ArrayBuffer(primary.count * HIT_BYTES);
  const trace = () => traceOnOneThread(device, tlas, primary, hits);
  const bytes = Math.min(allocatedBytes(trace), allocatedBytes(trace), allocatedBytes(trace));
  dispose();
  // The smallest object takes 12 bytes, so less than one is the cost of the call alone.
  return { value: bytes / primary.count, unit: "B/ray", atMost: 1, note: `${format(bytes)} B in all` };
}

/** Builds, refits and moving instances on one thread. */
export async function cpuBuild(report, options) {
  const device = await createDeviceAsync();
  const row = async (name, label, measure) => {
    if (options.select(name).length === 0) return undefined;
    return report.row(`${name}: ${label}`, async () => measure(await loadModel(name, options)));
  };

  report.table("CPU: builds on one thread, beside three-mesh-bvh");
  for (const name of ["sponza", "dragon", "1m"]) {
    await row(name, "build, beside SAH", async (model) => ({
      ...(await buildRow(device, model, BuildFlags.None, SAH, options)),
      minRatio: 3,
    }));
    await row(name, "fast build, beside CENTER", async (model) => ({
      ...(await buildRow(device, model, BuildFlags.PreferFastBuild, CENTER, options)),
      minRatio: 2,
    }));
    await row(name, "refit", (model) => refitRow(device, model, options));
  }
  for (const [label, flags] of [
    ["TLAS update, beside ObjectBVH.refit", BuildFlags.AllowUpdate],
    ["TLAS build, beside a new ObjectBVH", BuildFlags.None],
    ["TLAS fast build, beside a new ObjectBVH", BuildFlags.PreferFastBuild],
  ]) {
    await row("instances-10k", label, (model) => movingRow(device, model, flags, options));
  }
  await row("sponza", "allocation in a batch", (model) => allocationRow(device, model, options));

  report.table("CPU: ten times the triangles");
  const figures = [];
  for (const name of ["100k", "1m", "10m"]) {
    const rounds = name === "10m" ? 1 : options.rounds;
    const built = await row(name, "build", (model) =>
      buildRow(device, model, BuildFlags.None, null, { ...options, rounds }),
    );
    if (built?.failed === false) figures.push({ name, "time, ms": built.value, "size, MB": built.byteLength / 1e6 });
  }
  await scalingRows(report, figures, ["time, ms", "size, MB"]);
  device.dispose();
}
