import type { Kernel, QuadArray, Resources } from "../../../render/backend/backend.js";
import type { TracedScene } from "../../../render/scene/tracedScene.js";
import type { ProbeUpdater } from "../probePasses.js";
import { RAY_GROUP, type ProbeBatch } from "../probeSchedule.js";
import { DEPTH_SIDE, LIGHT_SIDE, type ProbeVolume } from "../probeVolume.js";
import blend from "./blend.wgsl";
import rays from "./rays.wgsl";

/** The sizes of the shaders' `Probe`, `ProbeRay` and `Maps`. */
const PROBE_BYTES = 64;
const RAY_BYTES = 32;
const MAPS_BYTES = 16 * (LIGHT_SIDE ** 2 + Math.ceil((3 * DEPTH_SIDE ** 2) / 4));

/** Updates each probe of a batch in place, with one workgroup that loads its rays once. */
export class WorkgroupUpdater implements ProbeUpdater {
  readonly kernels: Kernel[];
  private readonly buffers = new Map<string, QuadArray>();

  constructor(private readonly scene: TracedScene) {
    this.kernels = [scene.createKernel("probe rays", rays), scene.createKernel("probe blend", blend)];
  }

  update({ probeCount, roomCapacity }: ProbeVolume, { count, raysPerProbe }: ProbeBatch, shared: Resources): void {
    const resources = {
      ...shared,
      probes: this.buffer("probes", (probeCount + roomCapacity) * PROBE_BYTES),
      maps: this.buffer("maps", (probeCount + roomCapacity) * MAPS_BYTES),
      rays: this.buffer("rays", count * raysPerProbe * RAY_BYTES),
    };
    this.kernels[0].dispatch(resources, [raysPerProbe / RAY_GROUP, count]);
    this.kernels[1].dispatch(resources, [count, 1]);
  }

  free(): void {
    for (const buffer of this.buffers.values()) buffer.dispose();
    this.buffers.clear();
  }

  private buffer(name: string, byteLength: number): object {
    const buffer = this.buffers.get(name) ?? this.scene.backend.createQuads(`probe ${name}`);
    this.buffers.set(name, buffer);
    buffer.reserve(byteLength);
    return Object.values(buffer.resources)[0];
  }
}
