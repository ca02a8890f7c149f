import type { Color4 } from "@babylonjs/core/Maths/math.color.pure.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { defaultMaterialOf, kindOf } from "../../babylon/material/kind.js";
import { MapSlot } from "../../babylon/material/materialDesc.js";
import type { Extractor } from "../../accel/extractor.js";
import { flattenedMeshes } from "../../accel/instanceWriter.js";
import { materialOf, sourceMeshOf } from "../../scene/meshSource.js";
import type { HitGroup } from "../../accel/placement.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import type { Shape } from "../../scene/shape.js";
import type { CasterSets } from "./casterSets.js";
import { GroupBits } from "./groupBits.js";
import type { LightTable } from "./lightTable.js";
import type { MaterialEntry, MaterialTable } from "./materialTable.js";
import { GROUP_TAG_SHIFT, GroupFlags, GroupQuad } from "./tableLayout.js";
import { Section, type TableMemory } from "./tableMemory.js";
import type { VertexTable } from "./vertexTable.js";

const WORDS = 4 * GroupQuad.Count;
const WHITE = { r: 1, g: 1, b: 1, a: 1 };
const NOT_SOLID =
  GroupFlags.AlphaTested | GroupFlags.Blended | GroupFlags.Transmissive | GroupFlags.Clipped | GroupFlags.Flattened;
const inverse = new Matrix();

/** From 1 to 31. It is all that a G-buffer has room for to tell a displaced mesh from others. */
export function displacementTagOf({ uniqueId }: Mesh): number {
  return 1 + (uniqueId % 31);
}

/** One submesh of one mesh, which its instances share. */
export class Part {
  /** Indices of hit groups. */
  readonly groups: number[] = [];
  material!: MaterialEntry;
  /** `GroupFlags`, but for `SampledEmitter` and `BlocksLight`. */
  flags: number = 0;
  blocksLight: boolean = true;
  visibility: number = 1;
  /** Set by the list of emitters. */
  isSampled: boolean = false;
  /** What its groups were last written with. */
  readonly written: number[] = [];

  constructor(
    readonly mesh: Mesh,
    readonly shape: Shape,
    readonly index: number,
  ) {}

  get subMesh(): SubMesh {
    return this.mesh.subMeshes[this.shape.parts[this.index].subMeshIndex];
  }
}

/** What rays must know of each hit group: who casts shadows, and where its material and vertices are. */
export class GroupTable {
  readonly section: Section;
  /** The caster sets that each group is in, and the selective lights that reach it. */
  readonly casterBits: GroupBits;
  readonly lightBits: GroupBits;
  parts: Part[] = [];
  partsOfMesh = new Map<Mesh, Part[]>();
  hitGroups: readonly (HitGroup | undefined)[] = [];
  /** Whether any mesh is cut out, blended, clipped or flattened. */
  hasAlpha: boolean = false;
  private castersVersion: number = -1;

  constructor(
    memory: TableMemory,
    private readonly materials: MaterialTable,
    private readonly vertices: VertexTable,
    private readonly lights: LightTable,
    private readonly casters: CasterSets,
  ) {
    this.section = new Section(memory);
    this.casterBits = new GroupBits(memory);
    this.lightBits = new GroupBits(memory);
  }

  /** Follows the TLAS's numbering. Returns whether that has changed. */
  arrange({ hitGroups, merger }: Extractor, model: SceneModel): boolean {
    if (hitGroups === this.hitGroups) return false;
    this.hitGroups = hitGroups;
    this.section.reserve(hitGroups.length * WORDS);
    const merged = new Set([...(merger?.clusters ?? [])].flatMap((cluster) => cluster.hitGroups));
    const partsOfMesh = (this.partsOfMesh = new Map<Mesh, Part[]>());
    hitGroups.forEach((group, index) => {
      if (!group) return;
      const source = sourceMeshOf(group.mesh);
      if (!partsOfMesh.has(source)) partsOfMesh.set(source, []);
      (partsOfMesh.get(source)![group.partIndex] ??= new Part(source, group.shape, group.partIndex)).groups.push(index);
      this.section.setWord(index * WORDS, model.entryOf(group.mesh)!.slot);
      // A merged mesh's transform is baked into its corners, but not into its normals.
      const { m } = merged.has(group) ? group.mesh.getWorldMatrix().invertToRef(inverse) : Matrix.IdentityReadOnly;
      for (let i = 0; i < 9; i++) {
        const [column, row] = [Math.floor(i / 3), i % 3];
        this.section.setFloat(index * WORDS + 4 * (GroupQuad.NormalMatrix + column) + row, m[4 * row + column]);
      }
    });
    this.parts = [...partsOfMesh.values()].flat();
    return true;
  }

  /** Reads each part's material. Returns whether rays would now be stopped by something else. */
  read(): boolean {
    let isChanged = false;
    this.hasAlpha = false;
    for (const part of this.parts) {
      const { mesh, subMesh } = part;
      const material = materialOf(mesh, subMesh) ?? defaultMaterialOf(mesh.getScene());
      const entry = (part.material = this.materials.use(material));
      const isBlended = material ? material.needAlphaBlendingForMesh(mesh) : mesh.visibility < 1;
      const flags =
        (material?.needAlphaTestingForMesh(mesh) ? GroupFlags.AlphaTested : 0) |
        (isBlended ? GroupFlags.Blended : 0) |
        (entry.desc.transmission > 0 ? GroupFlags.Transmissive : 0) |
        (flattenedMeshes.has(mesh) ? GroupFlags.Flattened : 0) |
        (entry.mayDisplace ? displacementTagOf(mesh) << GROUP_TAG_SHIFT : 0) |
        (material?.backFaceCulling === false ? 0 : GroupFlags.OneSided) |
        (entry.clipPlanes.length > 0 ? GroupFlags.Clipped : 0) |
        (entry.desc.maps[MapSlot.Normal] && mesh.isVerticesDataPresent("tangent") ? GroupFlags.Tangents : 0) |
        (mesh.hasVertexAlpha ? GroupFlags.VertexAlpha : 0) |
        (mesh.useVertexColors ? GroupFlags.VertexColors : 0);
      const isScenery = material !== null && kindOf(material) === "background";
      const isGlow = isBlended && entry.desc.isAdditive;
      const blocksLight = !isScenery && !isGlow && (mesh.visibility > 0 || mesh.hasInstances);
      isChanged ||= flags !== part.flags || blocksLight !== part.blocksLight || mesh.visibility !== part.visibility;
      part.visibility = mesh.visibility;
      part.flags = flags;
      part.blocksLight = blocksLight;
      if (blocksLight && flags & NOT_SOLID) this.hasAlpha = entry.hasAlpha = true;
    }
    return isChanged;
  }

  /** Writes the groups whose part has changed, and the colours of instances. Returns whether any differ. */
  write(isShaded: boolean): boolean {
    const areCastersNew = this.castersVersion !== this.casters.version;
    this.castersVersion = this.casters.version;
    const { casterBits, lightBits, lights } = this;
    casterBits.resize(this.hitGroups.length, this.casters.bitCount);
    lightBits.resize(this.hitGroups.length, isShaded ? lights.selectiveCount : 0);
    for (const part of this.parts) {
      const { mesh, shape, written } = part;
      const isNeeded = part.blocksLight && (isShaded || part.material.hasAlpha);
      const vertices = isNeeded ? this.vertices.use(shape) : null;
      const state = [
        part.flags | (part.isSampled ? GroupFlags.SampledEmitter : 0) | (part.blocksLight ? GroupFlags.BlocksLight : 0),
        part.material.index,
        vertices?.indices[part.index]?.start ?? 0,
        vertices?.firstVertexWord(shape, part.index) ?? 0,
        (mesh.hasThinInstances && vertices?.thinColors?.start) || 0,
        vertices?.format ?? 0,
        mesh.visibility,
      ];
      if (lightBits.stride > 0) state.push(...lightBits.rowOf(lights.bitsOf(mesh)));
      const hasColors = isNeeded && mesh.instancedBuffers !== undefined;
      if (
        !areCastersNew &&
        !hasColors &&
        state.length === written.length &&
        state.every((value, i) => value === written[i])
      )
        continue;
      written.splice(0, Infinity, ...state);
      for (const index of part.groups) this.writeGroup(index, part);
    }
    return [this.section, casterBits, lightBits].filter((table) => table.upload()).length > 0;
  }

  private writeGroup(index: number, { written, material, mesh: source }: Part): void {
    const { section, casterBits, lightBits } = this;
    const mesh = this.hitGroups[index]!.mesh;
    const at = index * WORDS;
    const color: Pick<Color4, "r" | "g" | "b" | "a"> =
      mesh.instancedBuffers?.color ?? mesh.instancedBuffers?.instanceColor ?? WHITE;
    section.setWord(at + 1, written[0]);
    section.setWord(at + 2, written[1]);
    section.setFloat(at + 3, source.visibility * (material.desc.opacity.usesColors ? (color.a ?? 1) : 1));
    for (let i = 0; i < 4; i++) section.setWord(at + 4 * GroupQuad.Vertices + i, written[2 + i]);
    if (casterBits.stride > 0) casterBits.write(index, casterBits.rowOf(this.casters.bitsOf(mesh)));
    if (lightBits.stride > 0) lightBits.write(index, written.slice(-lightBits.stride));
    section.setFloat(at + 4 * GroupQuad.NormalMatrix + 3, color.r);
    section.setFloat(at + 4 * GroupQuad.NormalMatrix + 7, color.g);
    section.setFloat(at + 4 * GroupQuad.NormalMatrix + 11, color.b);
  }
}
