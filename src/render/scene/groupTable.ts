import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { catchesShadows } from "../../babylon/material/catcher.js";
import { defaultMaterialOf } from "../../babylon/material/kind.js";
import { MapSlot, type MaterialDesc } from "../../babylon/material/materialDesc.js";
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
import { opennessOf } from "./openness.js";
import { GROUP, GROUP_TAG_SHIFT, GroupFlags, LightKind, MIN_GLOW } from "./tableLayout.js";
import { Section, type TableMemory } from "./tableMemory.js";
import type { ShapeVertices, VertexTable } from "./vertexTable.js";

const WHITE = { r: 1, g: 1, b: 1, a: 1 };
const NOT_SOLID =
  GroupFlags.AlphaTested | GroupFlags.Blended | GroupFlags.Transmissive | GroupFlags.Clipped | GroupFlags.Flattened;
/** Of the longest side. A mesh of all a hall's bulbs is thicker than this. */
const FLATNESS = 1e-4;
const inverse = new Matrix();

/** From 1 to 31. It is all that a G-buffer has room for to tell a displaced mesh from others. */
export function displacementTagOf({ uniqueId }: Mesh): number {
  return 1 + (uniqueId % 31);
}

/** The fields of a group's record that come from its part, and the selective lights that reach it. */
interface Written {
  readonly flags: number;
  readonly material: number;
  readonly visibility: number;
  readonly indices: number;
  readonly vertices: number;
  readonly thinColors: number;
  readonly vertexFormat: number;
  readonly lightRow: string;
  readonly stored: ShapeVertices | null;
  readonly writeCount: number;
}

function isFlat(mesh: Mesh): boolean {
  const { x, y, z } = mesh.getRawBoundingInfo().boundingBox.extendSize;
  return !(Math.min(x, y, z) > FLATNESS * Math.max(x, y, z));
}

function glowOf({ emission, maps }: MaterialDesc, mesh: Mesh): number {
  if (!(Math.max(emission[0], emission[1], emission[2]) >= MIN_GLOW)) return 0;
  const bulb = isFlat(mesh) ? 0 : GroupFlags.Bulb;
  return GroupFlags.Glowing | bulb | (maps[MapSlot.Emission] ? GroupFlags.GlowMap : 0);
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
  written: Written | null = null;
  private readonly subMeshIndex: number;

  constructor(
    readonly mesh: Mesh,
    readonly shape: Shape,
    readonly index: number,
  ) {
    this.subMeshIndex = shape.parts[index].subMeshIndex;
  }

  get subMesh(): SubMesh {
    return this.mesh.subMeshes[this.subMeshIndex];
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
  /** Whether any changes the colour of a light that passes. */
  hasTint: boolean = false;
  hasCatchers: boolean = false;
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
    this.section.reserve(hitGroups.length * GROUP.words);
    const merged = new Set([...(merger?.clusters ?? [])].flatMap((cluster) => cluster.hitGroups));
    const partsOfMesh = (this.partsOfMesh = new Map<Mesh, Part[]>());
    hitGroups.forEach((group, index) => {
      if (!group) return;
      const source = sourceMeshOf(group.mesh);
      if (!partsOfMesh.has(source)) partsOfMesh.set(source, []);
      (partsOfMesh.get(source)![group.partIndex] ??= new Part(source, group.shape, group.partIndex)).groups.push(index);
      // A merged mesh's transform is baked into its corners, but not into its normals.
      const { m } = merged.has(group) ? group.mesh.getWorldMatrix().invertToRef(inverse) : Matrix.IdentityReadOnly;
      const normalMatrix = [m[0], m[4], m[8], 0, m[1], m[5], m[9], 0, m[2], m[6], m[10]];
      this.section.set(index * GROUP.words, GROUP.fields.meshId, model.entryOf(group.mesh)!.slot);
      this.section.set(index * GROUP.words, GROUP.fields.normalMatrix, normalMatrix);
    });
    this.parts = [...partsOfMesh.values()].flat();
    return true;
  }

  /** Reads each part's material. Returns whether rays would now be stopped by something else. */
  read(): boolean {
    let isChanged = false;
    this.hasAlpha = this.hasTint = this.hasCatchers = false;
    const hasLamps = this.lights.list.some((light) => light.getTypeID() !== LightKind.Directional);
    for (const part of this.parts) {
      const { mesh, subMesh } = part;
      const material = materialOf(mesh, subMesh) ?? defaultMaterialOf(mesh.getScene());
      const entry = (part.material = this.materials.use(material, part.material));
      const { visibility } = mesh;
      const isBlended = material ? material.needAlphaBlendingForMesh(mesh) : visibility < 1;
      const catches = entry.isScenery && visibility > 0 && catchesShadows(material!, mesh);
      this.hasCatchers ||= catches;
      const flags =
        (catches ? GroupFlags.Catches : 0) |
        (!catches && material?.needAlphaTestingForMesh(mesh) ? GroupFlags.AlphaTested : 0) |
        (!catches && isBlended ? GroupFlags.Blended : 0) |
        (entry.desc.transmission > 0 ? GroupFlags.Transmissive : 0) |
        (entry.desc.tintsLight ? GroupFlags.Tinting : 0) |
        (hasLamps ? glowOf(entry.desc, mesh) : 0) |
        (flattenedMeshes.has(mesh) ? GroupFlags.Flattened : 0) |
        (entry.mayDisplace ? displacementTagOf(mesh) << GROUP_TAG_SHIFT : 0) |
        (material?.backFaceCulling === false ? 0 : GroupFlags.OneSided) |
        (entry.clipPlanes.length > 0 ? GroupFlags.Clipped : 0) |
        (mesh.applyFog && material?.fogEnabled !== false ? 0 : GroupFlags.Unfogged) |
        (mesh.hasVertexAlpha ? GroupFlags.VertexAlpha : 0) |
        (mesh.useVertexColors ? GroupFlags.VertexColors : 0);
      const isGlow = isBlended && entry.desc.isAdditive;
      const blocksLight = !entry.isScenery && !isGlow && (visibility > 0 || mesh.hasInstances);
      isChanged ||= flags !== part.flags || blocksLight !== part.blocksLight || visibility !== part.visibility;
      part.visibility = visibility;
      part.flags = flags;
      part.blocksLight = blocksLight;
      if (!blocksLight) continue;
      // A path could enter a faded solid and miss the way out.
      const isFaded = isBlended && visibility * entry.desc.opacity.alpha < 1;
      if (flags & GroupFlags.Transmissive && !isFaded)
        entry.openness = Math.min(entry.openness, isFlat(mesh) ? 1 : opennessOf(part.shape, part.index));
      if (flags & GroupFlags.GlowMap) entry.hasGlowMap = true;
      if (flags & GroupFlags.Tinting) this.hasTint = true;
      if (flags & (NOT_SOLID | GroupFlags.Tinting) || entry.hasGlowMap) this.hasAlpha = entry.hasAlpha = true;
    }
    return isChanged;
  }

  /** Writes the groups whose part has changed, and the colours of instances. Returns whether any differ. */
  write(isShaded: boolean): boolean {
    const areCastersNew = this.castersVersion !== this.casters.version;
    this.castersVersion = this.casters.version;
    const { section, casterBits, lightBits, lights } = this;
    casterBits.resize(this.hitGroups.length, this.casters.bitCount);
    lightBits.resize(this.hitGroups.length, isShaded ? lights.selectiveCount : 0);
    for (const part of this.parts) {
      const { mesh, shape, written, visibility } = part;
      const isNeeded = part.blocksLight
        ? isShaded || part.material.hasAlpha
        : isShaded && (part.flags & GroupFlags.Catches) !== 0;
      const material = part.material.id;
      const flags =
        part.flags | (part.isSampled ? GroupFlags.SampledEmitter : 0) | (part.blocksLight ? GroupFlags.BlocksLight : 0);
      const isAlike =
        !areCastersNew &&
        flags === written?.flags &&
        material === written.material &&
        visibility === written.visibility;
      if (isAlike && lightBits.stride === 0 && this.keepsVertices(part, isNeeded)) continue;
      const stored = isNeeded ? this.vertices.use(shape) : null;
      const indices = stored?.indices[part.index]?.start ?? 0;
      const vertices = stored?.firstVertexWord(shape, part.index) ?? 0;
      const thinColors = stored?.thinColors && mesh.hasThinInstances ? stored.thinColors.start : 0;
      const vertexFormat = stored?.format ?? 0;
      const writeCount = stored?.writeCount ?? 0;
      const lightRow = lightBits.stride > 0 ? lightBits.rowOf(lights.bitsOf(mesh)) : null;
      const isChanged =
        !isAlike ||
        stored !== written.stored ||
        writeCount !== written.writeCount ||
        indices !== written.indices ||
        vertices !== written.vertices ||
        thinColors !== written.thinColors ||
        vertexFormat !== written.vertexFormat ||
        (lightRow?.join() ?? "") !== written.lightRow;
      if (isChanged) {
        const fields = { flags, material, visibility, indices, vertices, thinColors, vertexFormat, stored, writeCount };
        part.written = { ...fields, lightRow: lightRow?.join() ?? "" };
        for (const index of part.groups) {
          const at = index * GROUP.words;
          section.set(at, GROUP.fields.flags, flags);
          section.set(at, GROUP.fields.material, material);
          section.set(at, GROUP.fields.visibility, visibility);
          section.set(at, GROUP.fields.indices, indices);
          section.set(at, GROUP.fields.vertices, vertices);
          section.set(at, GROUP.fields.thinColors, thinColors);
          section.set(at, GROUP.fields.vertexFormat, vertexFormat);
          if (lightRow) lightBits.write(index, lightRow);
          if (casterBits.stride > 0)
            casterBits.write(index, casterBits.rowOf(this.casters.bitsOf(this.hitGroups[index]!.mesh)));
        }
      }
      if (isChanged || (isNeeded && mesh.instancedBuffers)) this.writeColors(part);
    }
    return [section, casterBits, lightBits].filter((table) => table.upload()).length > 0;
  }

  /** Whether the part's vertices and colours are known to be as they were written. */
  private keepsVertices({ mesh, written }: Part, isNeeded: boolean): boolean {
    const { stored } = written!;
    if (!isNeeded || !stored) return !isNeeded && !stored;
    return (
      !mesh.instancedBuffers &&
      !stored.thinColors &&
      stored.writeCount === written!.writeCount &&
      this.vertices.keep(stored)
    );
  }

  private writeColors({ groups, material }: Part): void {
    for (const index of groups) {
      const { instancedBuffers } = this.hitGroups[index]!.mesh;
      const { r, g, b, a = 1 } = instancedBuffers?.color ?? instancedBuffers?.instanceColor ?? WHITE;
      this.section.set(index * GROUP.words, GROUP.fields.color, [r, g, b, material.desc.opacity.usesColors ? a : 1]);
    }
  }
}
