import { Place } from "../../baked/bakeData.js";
import { MAX_DEPTH } from "../../bvh/layout.js";
import { highWord, lowWord } from "../../device/common/addresses.js";
import type { Steps } from "../../device/cpu/steps.js";
import type { GpuDevice } from "../../device/gpu/gpuDevice.js";
import { acceptAnyHit, traversalExterns } from "../../device/gpu/trace/traversalExterns.js";
import type { Address } from "../../dxr/descs.js";
import { Format, GeometryFlags, StructureType } from "../../dxr/enums.js";
import { packInstanceDescs, type InstanceDesc } from "../../dxr/instanceDescs.js";
import type { Backend, Kernel, Resources } from "../../render/backend/backend.js";
import { declareConstants } from "../../shader/declarations.js";
import { link, wgsl } from "../../shader/module.js";
import type { AtlasPlan, Layout } from "../charts/atlasPlan.js";
import type { Surface } from "../receivers.js";
import { areaOf } from "../triangles.js";
import locateTexels from "./locateTexels.wgsl";
import type { Locator } from "./locator.js";

/** Farther than a texel looks for a triangle. */
const PAGE_SPACING = 8;

/** Finds texels' triangles in a BVH over the atlas, which unlike a rasteriser misses none that is thinner than a texel. */
export class TexelLocator implements Locator {
  readonly isScattered = false;
  readonly anchorRounds = 5;
  private tlas: Address = 0;
  private kernel!: Kernel;

  /** @param device Its own, which it disposes. */
  constructor(
    private readonly backend: Backend,
    private readonly device: GpuDevice,
  ) {}

  /** For as many pages of the heap as the atlas takes so far. */
  createKernel(): Kernel {
    const { heapMemory } = this.device;
    const traversal = traversalExterns(heapMemory.view("vec4u", heapMemory.pagesInUse), 2 * MAX_DEPTH);
    const shader = link(locateTexels, traversal, acceptAnyHit, wgsl(declareConstants("", { PAGE_SPACING })));
    return (this.kernel = this.backend.createKernel("bake texels", shader));
  }

  *build(surfaces: readonly Surface[], { layouts }: AtlasPlan): Steps {
    const { device } = this;
    const descs: InstanceDesc[] = [];
    let useIndex = 0;
    for (const [i, surface] of surfaces.entries()) {
      const accelerationStructure = this.buildCharts(surface, layouts[i]);
      surface.uses.forEach(({ isTwoSided }, use) => {
        const [x, y, width, height, page] = layouts[i].places.subarray(use * Place.Size);
        for (let side = 0; side <= +isTwoSided; side++) {
          const transform = [width, 0, 0, x + side * width, 0, height, 0, y, 0, 0, 1, page * PAGE_SPACING];
          descs.push({ transform, instanceID: 2 * useIndex + side, instanceMask: 0xff, accelerationStructure });
        }
        useIndex++;
      });
      yield;
    }
    const instanceDescs = device.createBuffer(packInstanceDescs(descs)).address;
    this.tlas = device.build({ type: StructureType.TopLevel, numDescs: descs.length, instanceDescs }).address;
  }

  dispatch(resources: Resources, workgroups: readonly [number, number]): void {
    const charts = { tlas: [lowWord(this.tlas), highWord(this.tlas)] };
    this.kernel.dispatch({ ...resources, ...this.device.heapMemory.resources, charts }, workgroups);
  }

  dispose(): void {
    this.device.dispose();
  }

  private buildCharts(surface: Surface, { geometry }: Layout): Address {
    const { device } = this;
    const vertexCount = geometry.uvs.length / 2 + 1;
    const uvs = new Float32Array(2 * vertexCount).fill(NaN, -2);
    uvs.set(geometry.uvs);
    // A triangle with no area has no light to give a texel, and one with a NaN corner is never found.
    const indices = (geometry.indices ?? surface.indices).slice();
    for (let i = 0; i < indices.length; i += 3)
      if (areaOf(surface, i / 3) === 0) indices.fill(vertexCount - 1, i, i + 3);
    const buffers = [uvs, indices].map((values) => device.importBuffer(values));
    const triangles = {
      vertexFormat: Format.R32G32_FLOAT,
      vertexCount,
      vertexBuffer: { startAddress: buffers[0].address, strideInBytes: 8 },
      indexFormat: Format.R32_UINT,
      indexCount: indices.length,
      indexBuffer: buffers[1].address,
    };
    const geometryDescs = [{ flags: GeometryFlags.Opaque, triangles }];
    const { address } = device.build({ type: StructureType.BottomLevel, geometryDescs });
    for (const buffer of buffers) buffer.dispose();
    return address;
  }
}
