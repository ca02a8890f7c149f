import { planAtlasAsync } from "../../../src/bake/charts/planAtlas.js";
import { inspect } from "../../bake/charts/inspect.js";
import { modelSources } from "../../bake/charts/modelSources.js";
import { elapsed } from "../harness/timing.js";

/** The times are targets for eight cores. */
const MODELS = {
  hotel: { file: "hotel-room.glb", atMost: 2000 },
  sponza: { file: "sponza.glb", atMost: 5000 },
  car: { file: "lamborghini.glb" },
  "town-hall": { file: "lego-town-hall.glb" },
};

/** Lightmap charts and their packing, with the start of the workers. */
export async function cpuAtlas(report, options) {
  report.table("CPU: a lightmap atlas of 2048 px");
  for (const name of options.select(...Object.keys(MODELS))) {
    await report.row(name, async () => {
      const { file, atMost } = MODELS[name];
      const sources = await modelSources(file);
      let plan;
      const value = await elapsed(async () => (plan = await planAtlasAsync(sources, { size: 2048 })));
      const { faults, fill, chartCount } = inspect(sources, plan);
      const { overlaps, ...broken } = faults;
      if (Object.values(broken).some(Boolean)) throw new Error(`The plan has faults: ${JSON.stringify(broken)}`);
      const covered = `${Math.round(100 * fill)}% of ${plan.pageCount} page(s)`;
      return { value, unit: "ms", atMost, note: `${chartCount} charts cover ${covered}; ${overlaps} texels overlap` };
    });
  }
}
