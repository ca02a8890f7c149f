import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import { SahTrees } from "../../accel/sahTrees.js";
import { PrimitiveFlags } from "../../bvh/layout.js";
import { childAt, firstLane, laneMax, laneMin, leafFirst, leafSize } from "../../bvh/nodes.js";
import { flawOf, geometryIndexOf, primitiveIndexOf } from "../../bvh/primitives.js";
import type { Tree } from "../../bvh/tree.js";
import { BOX_SIZE, emptyBoxes } from "../../math/bounds.js";
import { countSegments, SegmentReader } from "../../scene/lines.js";
import { materialOf } from "../../scene/meshSource.js";
import type { Shape } from "../../scene/shape.js";
import { isLines } from "../../scene/topology.js";
import { placePlanes, planesOfMaterial, type ClipPlane } from "../clipping/planes.js";
import { LineTracer } from "../lines/lineTracer.js";
import { isListed, LEVEL_STACK_SIZE } from "../shapeWalk.js";
import type { FaceSet } from "./faceSet.js";
import { LocalVolume, Place } from "./volume.js";
import { VolumeWalk, type Ranking } from "./volumeWalk.js";

/** Pads a mesh's box, as a fraction of its size, to cover the rounding of posed vertices. */
const BOUNDS_MARGIN = 2 ** -10;
const NO_PLANES: readonly ClipPlane[] = [];

/** What a search of one shape is after. */
export interface FaceSearch {
  readonly rank: Ranking;
  /** Is shown each face, segment or point of the boxes that are opened. True ends the search. */
  visit(place: number, partIndex: number, index: number): boolean;
  /** Whether any one face that is inside would end the search, so that a shape that is inside ends it at once. */
  readonly takesAny?: boolean;
  /** If given, subtrees that are inside go here, and `visit` is not shown their faces. */
  readonly faces?: FaceSet;
}

/** Is shown a leaf and its place. True ends the search. */
type LeafSearch = (leaf: number, place: number) => boolean;

/** The bottom level of a selection: finds the places of one shape's faces. */
export abstract class FaceWalk extends VolumeWalk {
  protected readonly local = new LocalVolume(this.volume);
  private readonly box = emptyBoxes(1);
  private readonly triangle = [NaN, NaN, NaN, NaN, NaN, NaN, NaN, NaN, NaN];
  private readonly ends = new SegmentReader();
  /** For lines, the tree over the cells and a cell's above that. */
  private readonly children = new Int32Array(2 * LEVEL_STACK_SIZE);
  private readonly places = new Int32Array(2 * LEVEL_STACK_SIZE);
  private readonly ranks = new Float64Array(2 * LEVEL_STACK_SIZE);
  private readonly planesByMaterial = new Map<Material | null, readonly ClipPlane[]>();
  /** The clip planes of each part, if they differ, and those of the parts that are being searched. */
  private planesByPart: (readonly ClipPlane[])[] | null = null;
  private planes = NO_PLANES;

  /** Searches a shape of the current mesh or thin instance. Returns whether the search was ended. */
  protected search(shape: Shape, search: FaceSearch): boolean {
    this.planesByPart = null;
    if (!this.query.clipPlanes) return this.searchParts(shape, NO_PLANES, search);
    const byPart = shape.parts.map((_, partIndex) => this.clipPlanesOf(this.materialOf(shape, partIndex)));
    if (byPart.every((planes) => planes === byPart[0])) return this.searchParts(shape, byPart[0], search);
    this.planesByPart = byPart;
    return [...new Set(byPart)].some((planes) => this.searchParts(shape, planes, search));
  }

  protected materialOf({ parts }: Shape, partIndex: number): Material | null {
    const { mesh } = this.entry!.source;
    return materialOf(mesh, mesh.subMeshes[parts[partIndex].subMeshIndex]);
  }

  /** Materials that have the same planes get the same array. */
  private clipPlanesOf(material: Material | null): readonly ClipPlane[] {
    const { planesByMaterial: known } = this;
    if (!known.has(material)) {
      const { scene } = this.picker.model;
      const [own, scenes] = [planesOfMaterial(scene, material), planesOfMaterial(scene, null)];
      const isScenes = material && own.every((plane, i) => plane === scenes[i]);
      known.set(material, isScenes ? this.clipPlanesOf(null) : placePlanes(own, this.world));
    }
    return known.get(material)!;
  }

  private searchParts(shape: Shape, planes: readonly ClipPlane[], search: FaceSearch): boolean {
    const { local, box } = this;
    const { matrix } = this.frame;
    const isWhole = this.planesByPart === null;
    const isPlain = this.isInside && isWhole && planes.length === 0;
    if (isPlain && search.takesAny) return true;
    this.planes = planes;
    const { bounds } = shape;
    const pad = (bounds[3] - bounds[0] + (bounds[4] - bounds[1]) + (bounds[5] - bounds[2])) * BOUNDS_MARGIN;
    for (let i = 0; i < BOX_SIZE; i++) box[i] = bounds[i] + (i < 3 ? -pad : pad);
    const untested = local.enter(matrix) | local.clipBy(planes, matrix);
    const place = local.placeBox(box, 0, this.isInside ? untested & Place.ClipPlanes : untested);
    if (search.rank(place, local, box, 0) === Infinity) return false;
    if (place === Place.Inside && search.takesAny) return true;
    if (isLines(shape.parts[0].topology)) return this.searchLines(shape, place, search);
    const faces = isWhole && search.faces?.isFlawless ? search.faces : null;
    if (place !== Place.Inside || !faces) {
      const tree = SahTrees.of(this.picker.trees).forQuery(shape);
      const onLeaf: LeafSearch = (leaf, outer) => this.searchLeaf(shape, tree, leaf, outer, search);
      return this.searchTree(tree, place, search, faces, onLeaf);
    }
    faces.addAll();
    return false;
  }

  private searchLines(shape: Shape, place: number, search: FaceSearch): boolean {
    const bvh = LineTracer.of(this.picker).trees.now(shape);
    if (!bvh) {
      return shape.parts.some((part, i) => this.searchSegments(shape, i, null, 0, countSegments(part), place, search));
    }
    const searchCell = (index: number, outer: number): boolean => {
      const { partIndex, tree, slots } = bvh.cells[index];
      const onLeaf: LeafSearch = (leaf, inner) =>
        this.searchSegments(shape, partIndex, slots, leafFirst(leaf), leafFirst(leaf) + leafSize(leaf), inner, search);
      return this.searchTree(tree, outer, search, null, onLeaf, LEVEL_STACK_SIZE);
    };
    if (!bvh.top) return searchCell(0, place);
    return this.searchTree(bvh.top, place, search, null, (leaf, outer) => searchCell(leafFirst(leaf), outer));
  }

  /** Those from `first` to `end` of a part, or those that `slots` names there. */
  private searchSegments(
    shape: Shape,
    partIndex: number,
    slots: Int32Array | null,
    first: number,
    end: number,
    outer: number,
    search: FaceSearch,
  ): boolean {
    if (this.planesByPart && this.planesByPart[partIndex] !== this.planes) return false;
    const { positions: p, stride } = shape.vertices;
    const ends = this.ends.enter(shape, partIndex);
    for (let slot = first; slot < end; slot++) {
      const index = slots ? slots[slot] : slot;
      ends.locate(index);
      const a = ends.a * stride, b = ends.b * stride; // prettier-ignore
      if (!Number.isFinite(p[a] + p[a + 1] + p[a + 2] + p[b] + p[b + 1] + p[b + 2])) continue;
      const corners = a === b ? [p[a], p[a + 1], p[a + 2]] : [p[a], p[a + 1], p[a + 2], p[b], p[b + 1], p[b + 2]];
      if (search.visit(this.local.placePolygon(corners, outer), partIndex, index)) return true;
    }
    return false;
  }

  private searchTree(
    tree: Tree,
    place: number,
    search: FaceSearch,
    faces: FaceSet | null,
    onLeaf: LeafSearch,
    bottom: number = 0,
  ): boolean {
    const { children, places } = this;
    for (let child = 0, top = bottom; ; child = children[top], place = places[top]) {
      if (place === Place.Inside && faces) this.addSubtree(tree, child, faces);
      else if (child >= 0) top = this.stackChildren(tree, child, place, search, top);
      else if (onLeaf(child, place)) return true;
      if (--top < bottom) return false;
    }
  }

  /** Stacks the children of a node that are to be opened, the lowest rank on top. Returns the new top. */
  private stackChildren(
    { floats, ints, nodesAt }: Tree,
    node: number,
    outer: number,
    search: FaceSearch,
    bottom: number,
  ): number {
    const { children, places, ranks, local, box } = this;
    let top = bottom;
    for (let lane = firstLane(nodesAt, node), end = lane + 4; lane < end; lane++) {
      for (let axis = 0; axis < 3; axis++) {
        box[axis] = laneMin(floats, lane, axis);
        box[axis + 3] = laneMax(floats, lane, axis);
      }
      const place = local.placeBox(box, 0, outer);
      const rank = search.rank(place, local, box, 0);
      if (rank === Infinity) continue;
      let to = top++;
      for (; to > bottom && ranks[to - 1] < rank; to--) {
        children[to] = children[to - 1];
        places[to] = places[to - 1];
        ranks[to] = ranks[to - 1];
      }
      children[to] = childAt(ints, lane);
      places[to] = place;
      ranks[to] = rank;
    }
    return top;
  }

  private addSubtree(tree: Tree, child: number, faces: FaceSet): void {
    if (child < 0) return faces.addSlots(tree, leafFirst(child), leafFirst(child) + leafSize(child));
    const lane = firstLane(tree.nodesAt, child);
    for (let i = 0; i < 4; i++) this.addSubtree(tree, childAt(tree.ints, lane + i), faces);
  }

  private searchLeaf(shape: Shape, tree: Tree, leaf: number, outer: number, search: FaceSearch): boolean {
    const { triangle, planesByPart } = this;
    for (let slot = leafFirst(leaf), end = slot + leafSize(leaf); slot < end; slot++) {
      const partIndex = geometryIndexOf(tree, slot);
      const index = primitiveIndexOf(tree, slot, partIndex);
      const flaw = flawOf(tree, slot);
      if (flaw !== 0 && (flaw === PrimitiveFlags.Inactive || !isListed(shape, partIndex, index))) continue;
      if (planesByPart && planesByPart[partIndex] !== this.planes) continue;
      // `flawOf` has located the corners.
      const { positions, a, b, c } = tree.primitives!;
      for (let axis = 0; axis < 3; axis++) {
        triangle[axis] = positions[a + axis];
        triangle[axis + 3] = positions[b + axis];
        triangle[axis + 6] = positions[c + axis];
      }
      if (search.visit(this.local.placePolygon(triangle, outer), partIndex, index)) return true;
    }
    return false;
  }
}
