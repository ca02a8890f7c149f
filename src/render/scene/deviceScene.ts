import { submitPending } from "../../babylon/gpuTextures.js";
import { Commands } from "../../device/gpu/commands.js";
import type { GpuDevice } from "../../device/gpu/gpuDevice.js";
import { PagedBuffer } from "../../device/gpu/memory/pagedBuffer.js";
import type { RayQueryLibrary } from "../../device/gpu/trace/rayQueryLibrary.js";
import { STORAGE_USAGE, UNIFORM_USAGE } from "../../device/gpu/webgpu.js";
import type { Extractor } from "../../accel/extractor.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import { Atlas } from "./atlas.js";
import type { CasterSets } from "./casterSets.js";
import { SceneTables } from "./sceneTables.js";
import { shadingSource, tracingSource } from "../shading/shaderSource.js";
import { SkyMap } from "./skyMap.js";
import { UploadedTrees } from "./uploadedTrees.js";

/** `COMPUTE | FRAGMENT`. */
const STAGES = 6;

/** The bindings that come before the traversal's own. */
const BINDINGS: [declaration: string, layout: Partial<GPUBindGroupLayoutEntry>][] = [
  ["var<uniform> rtTables: RtTables", { buffer: {} }],
  ["var<storage, read> rtTable: array<vec4u>", { buffer: { type: "read-only-storage" } }],
  ["var rtAtlas: texture_2d_array<f32>", { texture: { viewDimension: "2d-array" } }],
  ["var rtSkyMap: texture_2d<f32>", { texture: {} }],
  ["var rtSkyIrradianceMap: texture_2d<f32>", { texture: {} }],
  ["var rtAtlasSampler: sampler", { sampler: {} }],
];

/** A scene's tables, textures and trees on one `GPUDevice`, as one bind group. */
export class DeviceScene {
  readonly tables: SceneTables;
  code: string = "";
  shadingCode: string = "";
  /** `code` without binding attributes, and what to bind by name, for one of Babylon's shaders. */
  declarations: string = "";
  resources: Record<string, GPUBuffer | GPUTexture | GPUSampler> = {};
  layout!: GPUBindGroupLayout;
  bindGroup!: GPUBindGroup;
  private readonly commands: Commands;
  private readonly store: PagedBuffer;
  private readonly header: GPUBuffer;
  private readonly atlas: Atlas;
  private readonly skyMap: SkyMap;
  private readonly sampler: GPUSampler;
  private uploaded: UploadedTrees | null = null;
  private compiled: { trees: object; pages: number; hasAlpha: boolean; library: RayQueryLibrary } | null = null;
  private bound: object[] = [];

  constructor(
    readonly gpu: GPUDevice,
    private readonly model: SceneModel,
    casters: CasterSets,
  ) {
    this.commands = new Commands(gpu);
    this.store = new PagedBuffer(this.commands, "rtTable", 1);
    this.tables = new SceneTables(model, this.store, casters);
    this.header = this.commands.createBuffer("tables", this.tables.header.byteLength, UNIFORM_USAGE | STORAGE_USAGE);
    this.atlas = new Atlas(gpu, this.tables.materials.tiles);
    this.skyMap = new SkyMap(gpu, this.tables.sky);
    this.sampler = gpu.createSampler({ magFilter: "linear", minFilter: "linear", mipmapFilter: "linear" });
  }

  update(extractor: Extractor, isShaded: boolean): void {
    const { commands, tables } = this;
    tables.update(extractor, isShaded);
    commands.write(this.header, 0, tables.header);
    const begin = (): GPUCommandEncoder => {
      submitPending(this.model.scene);
      return commands.encoder;
    };
    this.atlas.update(begin);
    this.skyMap.update(begin);
    commands.submit();
    if (extractor.device.backend === "cpu") (this.uploaded ??= new UploadedTrees(commands)).update(extractor);
    const library = this.libraryFor(
      extractor.device.backend === "cpu" ? this.uploaded! : (extractor.device as GpuDevice),
    );
    this.bind(library.getBindGroupEntries(extractor.tlas), library.bindingNames);
  }

  dispose(): void {
    for (const part of [this.tables, this.store, this.atlas, this.skyMap, this.uploaded]) part?.dispose();
    this.commands.retire(this.header);
  }

  /** Shaders are specialised on the pages in use and on alpha. Neither goes back, so that recompiles stay rare. */
  private libraryFor(trees: GpuDevice | UploadedTrees): RayQueryLibrary {
    const old = this.compiled?.trees === trees ? this.compiled : null;
    const pages = Math.max(trees.heapPages, old?.pages ?? 1);
    const hasAlpha = this.tables.groups.hasAlpha || old?.hasAlpha === true;
    if (pages === old?.pages && hasAlpha === old.hasAlpha) return old.library;
    const anyHit = tracingSource(hasAlpha);
    const library = trees.createRayQueryLibrary({ group: 0, firstBinding: BINDINGS.length, pages, anyHit });
    this.compiled = { trees, pages, hasAlpha, library };
    this.code =
      BINDINGS.map(([declaration], i) => `@group(0) @binding(${i}) ${declaration};\n`).join("") + library.code;
    this.declarations = this.code.replace(/@group\(0\) @binding\(\d+\) /g, "");
    this.shadingCode = this.code + shadingSource;
    const own = BINDINGS.map(([, layout], binding) => ({ binding, visibility: STAGES, ...layout }));
    this.layout = this.gpu.createBindGroupLayout({ entries: [...own, ...library.getLayoutEntries(STAGES)] });
    return library;
  }

  private bind(treeEntries: { binding: number; resource: GPUBufferBinding }[], treeNames: readonly string[]): void {
    const { layout, store, atlas, skyMap } = this;
    const wanted = [
      layout,
      store.pages[0],
      atlas.texture,
      skyMap.texture,
      ...treeEntries.map(({ resource }) => resource.buffer),
    ];
    if (wanted.every((resource, i) => resource === this.bound[i])) return;
    this.bound = wanted;
    this.resources = {
      rtTables: this.header,
      rtTable: store.pages[0],
      rtAtlas: atlas.texture,
      rtSkyMap: skyMap.texture,
      rtAtlasSampler: this.sampler,
      ...Object.fromEntries(treeNames.map((name, i) => [name, treeEntries[i].resource.buffer])),
    };
    const own = [
      { buffer: this.header },
      { buffer: store.pages[0] },
      atlas.texture.createView({ dimension: "2d-array" }),
      skyMap.texture.createView(),
      skyMap.irradiance.createView(),
      this.sampler,
    ].map((resource, binding) => ({ binding, resource }));
    this.bindGroup = this.gpu.createBindGroup({ layout, entries: [...own, ...treeEntries] });
  }
}
