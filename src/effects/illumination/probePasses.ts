import type { RawTexture } from "@babylonjs/core/Materials/Textures/rawTexture.js";
import { submitPending } from "../../babylon/gpuTextures.js";
import type { Kernel, Resources } from "../../render/backend/backend.js";
import { createStorageTexture } from "../../render/backend/storageTexture.js";
import type { EffectRunner } from "../../render/frame/runner.js";
import { TexelUpdater } from "./byTexel/texelUpdater.js";
import { WorkgroupUpdater } from "./byWorkgroup/workgroupUpdater.js";
import type { ProbeBatch } from "./probeSchedule.js";
import { VOLUME_QUADS, type ProbeVolume } from "./probeVolume.js";

/** How the work of probeRay.wgsl and blendProbes.wgsl is shared out among threads. */
export interface ProbeUpdater {
  readonly kernels: readonly Kernel[];
  update(volume: ProbeVolume, batch: ProbeBatch, resources: Resources): void;
  /** Forgets all probes. */
  free(): void;
}

/** The DDGI probes' texture, and the passes that keep it up to date. */
export class ProbePasses {
  /** Laid out as `ProbeVolume` says. */
  texture!: RawTexture;
  /** The bindings of probeAmbient.wgsl. */
  resources: Resources = {};
  private readonly updater: ProbeUpdater;

  constructor(private readonly runner: EffectRunner) {
    this.updater = new (runner.backend.hasWorkgroups ? WorkgroupUpdater : TexelUpdater)(runner.traced);
    this.createTexture(1, 1);
  }

  prepareAsync(): Promise<unknown> {
    return Promise.all(this.updater.kernels.map((kernel) => kernel.prepareAsync()));
  }

  /** Starts afresh, with no probe traced. */
  allocate({ width, height }: ProbeVolume): void {
    this.dispose();
    this.createTexture(width, height);
  }

  update(volume: ProbeVolume, eye: readonly number[], batch: ProbeBatch | null, addsSkyHue: boolean): void {
    const { rtProbes } = this.resources;
    const rtVolumeQuads = new Float32Array(4 * VOLUME_QUADS);
    volume.write(rtVolumeQuads, eye, this.runner.traced.anchor, 1);
    this.resources = { rtProbes, rtVolumeQuads };
    if (!batch) return;
    const [room, cascades] = [batch.room, batch.cascades].map((run) => ({ ...run, padding: 0 }));
    this.updater.update(volume, batch, {
      ...this.resources,
      batch: { ...batch, room, cascades, addsSkyHue },
      output: rtProbes,
    });
  }

  dispose(): void {
    submitPending(this.runner.scene);
    this.updater.free();
    this.texture.dispose();
  }

  private createTexture(width: number, height: number): void {
    const { scene, backend } = this.runner;
    this.texture = createStorageTexture(scene, "probes", width, height);
    this.resources = { rtProbes: backend.imageOf(this.texture), rtVolumeQuads: new Float32Array(4 * VOLUME_QUADS) };
  }
}
