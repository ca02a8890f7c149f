import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { highWord, lowWord } from "../../device/common/addresses.js";
import { listenToTextures } from "../../babylon/gpuTextures.js";
import { emptyBoxes, includeBox, transformBox } from "../../math/bounds.js";
import type { Extractor } from "../../accel/extractor.js";
import { Change, ChangeCursor } from "../../scene/changeLog.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import { pack } from "../../shader/records.js";
import type { QuadArray } from "../backend/backend.js";
import { CasterSets, type CasterSet } from "./casterSets.js";
import { EmitterTable, forEachDrawn } from "./emitterTable.js";
import { Fog } from "./fog.js";
import { ggxAlbedoTable } from "./ggxAlbedo.js";
import { GroupTable } from "./groupTable.js";
import { LightTable } from "./lightTable.js";
import { MaterialTable } from "./materialTable.js";
import { Sky } from "./sky.js";
import { HEADER } from "./tableLayout.js";
import { TableMemory, type Block } from "./tableMemory.js";
import { VertexTable } from "./vertexTable.js";

/** A mesh with more is taken for several objects side by side, as a whole level in one mesh is. */
const TRIANGLES_PER_OBJECT = 6400;

interface Measures {
  version: number;
  bounds: Float64Array;
  sizes: number[];
}

/** All that effects need of a scene besides its trees, kept up to date in a store of any graphics API. */
export class SceneTables {
  readonly lights: LightTable;
  readonly materials: MaterialTable;
  readonly groups: GroupTable;
  readonly emitters: EmitterTable;
  readonly sky = new Sky();
  /** The shader's `RtTables`. */
  header = new Uint32Array();
  /** Changes when a ray could hit something else. */
  geometryVersion: number = 0;
  /** Changes when anything does: geometry, materials, lights or the sky. */
  version: number = 0;
  private readonly fog = new Fog();
  private readonly casters = new CasterSets();
  private readonly memory: TableMemory;
  private readonly vertices: VertexTable;
  private readonly changes: ChangeCursor;
  private albedo: Block | null = null;
  private extractor: Extractor | null = null;
  private tlasVersion: number = -1;
  private castersVersion: number = -1;
  private measured: Measures | null = null;

  constructor(
    private readonly model: SceneModel,
    store: QuadArray,
  ) {
    const memory = (this.memory = new TableMemory(store));
    this.materials = new MaterialTable(model.scene, memory);
    this.lights = new LightTable(model.scene, memory, this.materials.tiles);
    this.vertices = new VertexTable(memory);
    this.groups = new GroupTable(memory, this.materials, this.vertices, this.lights, this.casters);
    this.emitters = new EmitterTable(model, memory, this.groups);
    this.changes = new ChangeCursor(model.changes, Change.Placement);
    listenToTextures(model.scene);
  }

  /** The world's box around all that blocks light. */
  get bounds(): Float64Array {
    return this.measure().bounds;
  }

  /** The longest side of the median mesh, or of a piece of it if it has many triangles. */
  get typicalMeshSize(): number {
    const { sizes } = this.measure();
    return Float64Array.from(sizes).sort()[sizes.length >> 1] ?? 0;
  }

  createCasterSet(includes: (mesh: AbstractMesh) => boolean): CasterSet {
    return this.casters.create(includes);
  }

  /** Small pieces of what the first update that shades would do all at once. */
  *listShadingSteps(): Generator<() => unknown> {
    yield ggxAlbedoTable;
    for (const { blocksLight, shape } of this.groups.parts) {
      if (blocksLight) yield () => shape.users > 0 && this.vertices.preload(shape) && shape.bounds;
    }
    yield () => this.groups.parts.every(({ shape }) => shape.users > 0) && this.measure();
  }

  /** @param isShaded Without it, only what shadow rays need is kept. */
  update(extractor: Extractor, isShaded: boolean): void {
    const { groups, lights, materials, emitters, model } = this;
    const areLightsChanged = lights.update(extractor.anchor, isShaded);
    const isSkyChanged = isShaded && this.sky.update(model.scene, lights.hemispheres);
    const isFogChanged = isShaded && this.fog.update(model.scene);
    const isRearranged = groups.arrange(extractor, model);
    const isRestyled = groups.read();
    const moved = this.changes.take().flatMap((slot) => model.entries[slot]?.source.mesh ?? []);
    if (isShaded) emitters.update(extractor.anchor, new Set(moved));
    else emitters.invalidate();
    const areGroupsChanged = groups.write(isShaded);
    const areVerticesChanged = this.vertices.update();
    const areMaterialsChanged = materials.update(extractor.anchor, isShaded);
    const areLightMapsChanged = lights.maps.write(extractor.anchor);
    const isMoved = extractor !== this.extractor || extractor.version !== this.tlasVersion;

    const isReshaped = isMoved || isRearranged || isRestyled || this.castersVersion !== this.casters.version;
    const isRepainted = areGroupsChanged || areVerticesChanged || areMaterialsChanged;
    if (isReshaped || materials.isOpacityChanged || (isRepainted && !isShaded)) this.geometryVersion++;
    const isRelit = areLightsChanged || areLightMapsChanged || isSkyChanged || isFogChanged;
    if (isReshaped || isRepainted || isRelit) this.version++;
    this.extractor = extractor;
    this.tlasVersion = extractor.version;
    this.castersVersion = this.casters.version;
    if (isShaded) this.albedo ??= this.memory.put(ggxAlbedoTable());
    this.header = pack(HEADER, {
      groups: groups.section.firstQuad,
      materials: materials.section.firstQuad,
      lights: lights.section.firstQuad,
      lightMaps: lights.maps.section.firstQuad,
      activeLights: 4 * lights.active.firstQuad,
      lightCount: lights.list.length,
      hemisphereCount: lights.hemispheres.length,
      listedCount: lights.listedCount,
      lampNodes: lights.tree.section.firstQuad,
      lampNodeCount: lights.isSampled ? lights.tree.nodeCount : 0,
      emitters: (emitters.block?.start ?? 0) / 4,
      emitterCount: emitters.count,
      emitterPower: emitters.power,
      albedo: this.albedo?.start ?? 0,
      casterBits: groups.casterBits.firstWord,
      casterStride: groups.casterBits.stride,
      lightBits: groups.lightBits.firstWord,
      lightStride: groups.lightBits.stride,
      tlas: [lowWord(extractor.tlas.address), highWord(extractor.tlas.address)],
      hasEnvironment: this.sky.level > 0,
      ...this.fog,
    });
  }

  private measure(): Measures {
    if (this.measured?.version === this.geometryVersion) return this.measured;
    const [bounds, box] = [emptyBoxes(1), emptyBoxes(1)];
    const sizes: number[] = [];
    for (const { blocksLight, shape, groups, mesh } of this.groups.parts) {
      if (!blocksLight) continue;
      const { minimum, maximum } = mesh.getRawBoundingInfo();
      const local = shape.data.isReadable ? shape.bounds : Float64Array.of(...minimum.asArray(), ...maximum.asArray());
      const fraction = Math.min(1, Math.sqrt(TRIANGLES_PER_OBJECT / shape.triangleCount));
      for (const group of groups) {
        forEachDrawn(this.model.entryOf(this.groups.hitGroups[group]!.mesh), (world) => {
          transformBox(local, 0, world, 0, box, 0);
          includeBox(bounds, 0, box, 0);
          sizes.push(fraction * Math.max(0, box[3] - box[0], box[4] - box[1], box[5] - box[2]));
        });
      }
    }
    return (this.measured = { version: this.geometryVersion, bounds, sizes });
  }
}
