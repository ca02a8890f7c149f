import type { Image, Kernel, Resources } from "../../../render/backend/backend.js";
import type { TracedScene } from "../../../render/scene/tracedScene.js";
import { declareConstants } from "../../../shader/declarations.js";
import { ROW_QUADS } from "../../../shader/glsl/module.js";
import { wgsl } from "../../../shader/module.js";
import type { ProbeUpdater } from "../probePasses.js";
import type { ProbeBatch } from "../probeSchedule.js";
import { DEPTH_SIDE, LIGHT_SIDE, PROBES_PER_ROW, type ProbeVolume } from "../probeVolume.js";
import lights from "./lights.wgsl";
import maps from "./maps.wgsl";
import rays from "./rays.wgsl";
import records from "./records.wgsl";
import { StaleRows } from "./staleRows.js";

/** textures.wgsl lays them out. */
const RECORD_QUADS = 8;
/** These kernels cover their outputs whatever the workgroups. */
const ALL: [number, number] = [1, 1];

/** Updates probes where a thread can write only its own texel, so that what a workgroup does in one pass takes more. */
export class TexelUpdater implements ProbeUpdater {
  readonly kernels: Kernel[];
  /** A pass cannot read what it writes, so records and sums take turns. Rays have one image for each of their quads. */
  private readonly sets = new Map<string, Image[]>();

  private stale = new StaleRows();

  constructor(private readonly scene: TracedScene) {
    const constants = wgsl(declareConstants("", { RECORD_QUADS, ROW_QUADS }));
    const modules = Object.entries({ rays, lights, records, maps });
    this.kernels = modules.map(([name, module]) => scene.createKernel(`probe ${name}`, module, constants));
  }

  update(volume: ProbeVolume, batch: ProbeBatch, resources: Resources): void {
    const [trace, light, record, blend] = this.kernels;
    const recordQuads = RECORD_QUADS * (volume.probeCount + volume.roomCapacity + PROBES_PER_ROW);
    const [oldRecords, newRecords] = this.images("records", ROW_QUADS, recordQuads / ROW_QUADS);
    const [oldSums, newSums] = this.images("sums", volume.width, volume.height);
    const rayRows = (batch.count * batch.raysPerProbe) / ROW_QUADS;
    const [rayQuads, secondRayQuads, unlit, pointQuads, secondPointQuads] = this.images("rays", ROW_QUADS, rayRows, 5);
    const shared = { ...resources, rayQuads, secondRayQuads, recordQuads: oldRecords };
    const points = { pointOutput: pointQuads, secondPointOutput: secondPointQuads };
    trace.dispatch({ ...shared, ...points, quadOutput: rayQuads, secondOutput: unlit }, ALL);
    light.dispatch({ ...shared, pointQuads, secondPointQuads, secondRayQuads: unlit, quadOutput: secondRayQuads }, ALL);
    const runs = this.stale.add(batch);
    for (const [first, count] of runs) {
      const scale = (RECORD_QUADS * PROBES_PER_ROW) / ROW_QUADS;
      const start = Math.floor(first * scale);
      record.dispatch({ ...shared, quadOutput: newRecords }, ALL, [start, Math.ceil((first + count) * scale) - start]);
    }
    const blending = { ...shared, recordQuads: newRecords, sumQuads: oldSums, quadOutput: newSums };
    let above = 0;
    for (const side of [DEPTH_SIDE, LIGHT_SIDE, 1]) {
      for (const [first, count] of runs) blend.dispatch(blending, ALL, [above + first * side, count * side]);
      above += side * volume.rows;
    }
  }

  free(): void {
    for (const image of [...this.sets.values()].flat()) image.dispose();
    this.sets.clear();
    this.stale = new StaleRows();
  }

  /** Each call reverses their order. */
  private images(name: string, width: number, rows: number, length: number = 2): object[] {
    const desc = { width, height: Math.ceil(rows), format: "rgba32uint" } as const;
    let set = this.sets.get(name) ?? [];
    if (set[0]?.desc.height !== desc.height) {
      for (const image of set) image.dispose();
      set = Array.from({ length }, () => this.scene.backend.createImage(`probe ${name}`, desc));
      this.sets.set(name, set);
    }
    return set.reverse().map(({ view }) => view);
  }
}
