import { CpuDevice } from "../../../src/device/cpu/cpuDevice.js";
import { compareAnswers, distances } from "../harness/answers.js";
import { bestOf, elapsed } from "../harness/timing.js";
import { loadModel } from "../models/catalogue.js";
import { makeWorkloads } from "../models/rays.js";
import { buildModel } from "../models/structures.js";
import { spotCheck } from "./spotCheck.js";

const MIN_RATIO = 1.7;

/** Times `work` on each side. The first round starts the workers and warms their code. */
async function compare(sides, work, { rounds }) {
  const [value, peer] = await bestOf(rounds + 1, ...sides.map((side) => () => elapsed(() => work(side))));
  return { value, peer, unit: "ms", minRatio: MIN_RATIO };
}

async function workerRows(report, model, devices, options) {
  const sides = devices.map((device) => ({ device, ...buildModel(device, model) }));
  await report.row(`${model.name}: buildAsync`, async () => {
    const build = ({ device, geometries, blases }) =>
      device.buildAsync(geometries[0].inputs(), { destination: blases[0] });
    const figures = await compare(sides, build, options);
    for (const { device, topInputs, tlas } of sides) device.build(topInputs, tlas);
    return { ...figures, answers: await spotCheck(sides[0].device, sides[0].tlas, model) };
  });
  await report.row(`${model.name}: traceRaysAsync, diffuse`, async () => {
    const [, { rays, count }] = await makeWorkloads(model, options.cpuImage, (rays) =>
      devices[0].traceRaysAsync(sides[0].tlas, rays),
    );
    const figures = await compare(
      sides,
      async (side) => (side.hits = await side.device.traceRaysAsync(side.tlas, rays)),
      options,
    );
    return {
      ...figures,
      answers: compareAnswers(model, ...sides.map(({ hits }) => distances(hits))),
      note: `${count} rays`,
    };
  });
  for (const side of sides) side.dispose();
}

/** Big builds and batches with two workers and with none. It needs two idle cores. */
export async function cpuWorkers(report, options) {
  const devices = [new CpuDevice({ workers: 2 }), new CpuDevice({ workers: 0 })];
  report.table("CPU: two workers, beside the plugin on one thread");
  for (const name of options.select("sponza", "1m")) {
    await report.guard(name, async () => workerRows(report, await loadModel(name, options), devices, options));
  }
  for (const device of devices) device.dispose();
}
