import type { Image, Kernel, Resources } from "../../../render/backend/backend.js";
import type { TracedScene } from "../../../render/scene/tracedScene.js";
import { declareConstants } from "../../../shader/declarations.js";
import { ROW_QUADS } from "../../../shader/glsl/module.js";
import { wgsl } from "../../../shader/module.js";
import type { ProbeUpdater } from "../probePasses.js";
import type { ProbeBatch } from "../probeSchedule.js";
import { PROBES_PER_ROW, type ProbeVolume } from "../probeVolume.js";
import maps from "./maps.wgsl";
import rays from "./rays.wgsl";
import records from "./records.wgsl";

/** textures.wgsl lays them out. */
const RECORD_QUADS = 8;
/** These kernels cover their outputs whatever the workgroups. */
const ALL: [number, number] = [1, 1];

/** Updates probes where a thread can write only its own texel, so that what a workgroup does in one pass takes two. */
export class TexelUpdater implements ProbeUpdater {
  readonly kernels: Kernel[];
  /** A pass cannot read what it writes, so records and sums take turns. Rays have one image for each of their quads. */
  private readonly pairs = new Map<string, Image[]>();

  constructor(private readonly scene: TracedScene) {
    const constants = wgsl(declareConstants("", { RECORD_QUADS, ROW_QUADS }));
    const modules = Object.entries({ rays, records, maps });
    this.kernels = modules.map(([name, module]) => scene.createKernel(`probe ${name}`, module, constants));
  }

  update(volume: ProbeVolume, batch: ProbeBatch, resources: Resources): void {
    const [trace, record, blend] = this.kernels;
    const recordQuads = RECORD_QUADS * (volume.probeCount + volume.roomCapacity + PROBES_PER_ROW);
    const [oldRecords, newRecords] = this.pair("records", ROW_QUADS, recordQuads / ROW_QUADS);
    const [oldSums, newSums] = this.pair("sums", volume.width, volume.height);
    const [rayQuads, secondRayQuads] = this.pair("rays", ROW_QUADS, (batch.count * batch.raysPerProbe) / ROW_QUADS);
    const shared = { ...resources, rayQuads, secondRayQuads, recordQuads: oldRecords };
    trace.dispatch({ ...shared, quadOutput: rayQuads, secondOutput: secondRayQuads }, ALL);
    record.dispatch({ ...shared, quadOutput: newRecords }, ALL);
    blend.dispatch({ ...shared, recordQuads: newRecords, sumQuads: oldSums, quadOutput: newSums }, ALL);
  }

  free(): void {
    for (const image of [...this.pairs.values()].flat()) image.dispose();
    this.pairs.clear();
  }

  /** Each call swaps them. */
  private pair(name: string, width: number, rows: number): object[] {
    const desc = { width, height: Math.ceil(rows), format: "rgba32uint" } as const;
    let pair = this.pairs.get(name) ?? [];
    if (pair[0]?.desc.height !== desc.height) {
      for (const image of pair) image.dispose();
      this.pairs.set(name, (pair = [0, 1].map(() => this.scene.backend.createImage(`probe ${name}`, desc))));
    }
    return pair.reverse().map(({ view }) => view);
  }
}
