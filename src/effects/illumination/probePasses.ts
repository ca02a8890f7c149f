import type { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { declareConstants } from "../../shader/declarations.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import blendProbes from "./blendProbes.wgsl";
import type { IlluminationTracer } from "./illuminationTechnique.js";
import probeBatch from "./probeBatch.wgsl";
import { batchValues, type ProbeBatch } from "./probeSchedule.js";
import { probesInCompute, probesInMaterial } from "./probeSource.js";
import { PROBES_PER_ROW, VOLUME_QUADS, type ProbeVolume } from "./probeVolume.js";
import traceProbes from "./traceProbes.wgsl";
import { shadingSource } from "../../render/shading/shaderSource.js";
import { createStorageTexture } from "../../render/backend/storageTexture.js";
import type { GlKernel } from "../../render/backend/webgl/glKernel.js";
import { GlTexture } from "../../render/backend/webgl/glTexture.js";
import probeMaps from "./probeMaps.wgsl";
import probeRays from "./probeRays.wgsl";
import probeRecords from "./probeRecords.wgsl";
import probeTextures from "./probeTextures.wgsl";
import { ROW_QUADS } from "../../render/backend/webgl/quadTexture.js";
import type { WebGlBackend } from "../../render/backend/webgl/webGlBackend.js";

/** probeTextures.wgsl lays them out. */
const RECORD_QUADS = 8;

/** Global illumination on WebGL2. A fragment writes one texel, so what a workgroup does in one pass takes two. */
export class ProbePasses implements IlluminationTracer {
  readonly declarations = probesInMaterial;
  texture: RawTexture;
  private readonly backend: WebGlBackend;
  private readonly kernels: Record<"rays" | "records" | "maps", GlKernel>;
  private readonly quads = new Float32Array(4 * VOLUME_QUADS);
  /** A pass cannot read what it writes, so each is a pair that takes turns. The first is the current one. */
  private records: GlTexture[] = [];
  private sums: GlTexture[] = [];
  /** One for each of a ray's quads. */
  private rays: GlTexture[] = [];

  constructor(private readonly runner: EffectRunner) {
    const backend = (this.backend = runner.backend as WebGlBackend);
    const shared = shadingSource + probesInCompute + probeBatch + declareConstants("", { RECORD_QUADS });
    const kernel = (name: string, compute: string, entry: string): GlKernel =>
      backend.createKernel(name, () => backend.code + shared + compute + probeTextures + entry);
    backend.shadingUsers++;
    this.kernels = {
      rays: kernel("probe rays", traceProbes, probeRays),
      records: kernel("probe records", blendProbes, probeRecords),
      maps: kernel("probe maps", blendProbes, probeMaps),
    };
    this.texture = createStorageTexture(runner.scene, "probes", 1, 1);
  }

  prepareAsync(): Promise<unknown> {
    return Promise.all(Object.values(this.kernels).map((kernel) => kernel.prepareAsync()));
  }

  allocate({ width, height, probeCount, roomCapacity }: ProbeVolume): void {
    this.free();
    this.texture = createStorageTexture(this.runner.scene, "probes", width, height);
    const recordRows = Math.ceil((RECORD_QUADS * (probeCount + roomCapacity + PROBES_PER_ROW)) / ROW_QUADS);
    this.records = this.createPair(ROW_QUADS, recordRows);
    this.sums = this.createPair(width, height);
  }

  updateProbes(volume: ProbeVolume, eye: readonly number[], work: ProbeBatch | null): void {
    if (!work) return;
    const { backend, kernels, records, sums } = this;
    volume.write(this.quads, eye, backend.anchor, 1);
    const rayRows = Math.ceil((work.count * work.raysPerProbe) / ROW_QUADS);
    if (this.rays[0]?.height !== rayRows) {
      for (const texture of this.rays) texture.dispose();
      this.rays = this.createPair(ROW_QUADS, rayRows);
    }
    const probes = backend.imageOf(this.texture);
    const shared = {
      rtVolumeQuads: this.quads,
      batch: batchValues(work),
      batchSize: Uint32Array.of(work.count),
      rayQuads: this.rays[0],
      secondRayQuads: this.rays[1],
    };
    const outputs = { quadOutput: this.rays[0], secondOutput: this.rays[1] };
    kernels.rays.dispatch(null, { ...shared, rtProbes: probes, recordQuads: records[0], ...outputs });
    kernels.records.dispatch(null, { ...shared, recordQuads: records[0], quadOutput: records[1] });
    const maps = { recordQuads: records[1], sumQuads: sums[0], quadOutput: sums[1], output: probes };
    kernels.maps.dispatch(null, { ...shared, ...maps });
    records.reverse();
    sums.reverse();
  }

  gather(): void {
    throw new Error('The quality "perPixel" needs a WebGPUEngine');
  }

  dispose(): void {
    this.free();
    this.backend.shadingUsers--;
  }

  private createPair(width: number, height: number): GlTexture[] {
    return [0, 1].map(() => new GlTexture(this.backend.context, "rgba32uint", width, height));
  }

  private free(): void {
    for (const texture of [...this.records, ...this.sums, ...this.rays, this.texture]) texture.dispose();
    this.rays = [];
  }
}
