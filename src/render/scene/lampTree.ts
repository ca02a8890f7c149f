import { Falloff } from "../../babylon/material/materialDesc.js";
import { LAMP_NODE, LampFlags, LIGHT, LightKind } from "./tableLayout.js";
import { Section, type TableMemory } from "./tableMemory.js";

const { words: WORDS, fields } = LAMP_NODE;
const offsetOf = (name: string): number => LIGHT.fields[name].offset;
const [POSITION, DIRECTION, COLOR, RADIUS, RANGE, CONE] = "position direction color radius range coneCosine"
  .split(" ")
  .map(offsetOf);
const [KIND, FALLOFF, RECEIVERS, WIDTH, HEIGHT, CLUSTERED] = "kind falloff receiverSet halfWidth halfHeight isClustered"
  .split(" ")
  .map(offsetOf);

/** A refitted tree is built again once its nodes have grown by this much. */
const MAX_GROWTH = 1.4;
/** Every lamp counts for this much of its brightness in each channel, so that no channel's sum is zero. */
const GREY = 1e-4;
/** The receivers of lamps that do not all have the same. */
const MIXED = -1;
const MIN_FLUX = 1e-20;

/** What is summed up the tree. `Aim` is the flux of spots and rectangles times their mean direction. */
enum Sum {
  Center = 0,
  Radius = 3,
  Low = 4,
  High = 7,
  Color = 10,
  Flux = 13,
  Aim = 14,
  AimedFlux = 17,
  Range = 18,
  Receivers = 19,
  Count = 20,
}

/**
 * Light BVHs (Conty Estevez and Kulla 2018), one after another, with their nodes in depth-first order. The lamps of one
 * tree are all rectangles or none, and have the same falloff.
 */
export class LampTree {
  readonly section: Section;
  /** The root of each tree, and then the number of nodes. */
  roots: number[] = [0];
  private members: readonly (readonly number[])[] = [];
  /** For each node: the one after its subtree, and a leaf's light. */
  private next: number[] = [];
  private leaves: number[] = [];
  private sums = new Float64Array();
  private builtSize: number = 0;

  constructor(memory: TableMemory) {
    this.section = new Section(memory);
  }

  get nodeCount(): number {
    return this.next.length;
  }

  /**
   * Returns whether any node has changed.
   * @param trees The ids of each tree's lights, which are the indices of their records in `lights`.
   */
  update(trees: readonly (readonly number[])[], lights: Float32Array, areLightsChanged: boolean): boolean {
    const { members } = this;
    const isSame =
      trees.length === members.length &&
      trees.every((ids, i) => ids.length === members[i].length && ids.every((id, k) => id === members[i][k]));
    this.members = trees;
    if (!isSame || (areLightsChanged && this.fit(lights) > MAX_GROWTH * this.builtSize)) {
      this.next = [];
      this.leaves = [];
      this.roots = [0, ...trees.map((ids) => this.split([...ids], 0, ids.length, lights))];
      this.sums = new Float64Array(Sum.Count * this.nodeCount);
      this.section.reserve(WORDS * this.nodeCount);
      this.builtSize = this.fit(lights);
    }
    return this.section.upload();
  }

  /** Halves the lamps' box along its longest side. Returns the node after the subtree. */
  private split(ids: number[], first: number, end: number, lights: Float32Array): number {
    const node = this.next.push(0) - 1;
    this.leaves[node] = ids[first];
    if (end - first === 1) return (this.next[node] = node + 1);
    let [longest, plane, word] = [0, 0, 0];
    for (let axis = POSITION; axis < POSITION + 3; axis++) {
      let [low, high] = [Infinity, -Infinity];
      for (let i = first; i < end; i++) {
        low = Math.min(low, lights[ids[i] * LIGHT.words + axis]);
        high = Math.max(high, lights[ids[i] * LIGHT.words + axis]);
      }
      if (high - low > longest) [longest, plane, word] = [high - low, (low + high) / 2, axis];
    }
    let middle = longest > 0 ? first : (first + end) >> 1;
    for (let i = first; i < end && longest > 0; i++) {
      const id = ids[i];
      if (lights[id * LIGHT.words + word] >= plane) continue;
      ids[i] = ids[middle];
      ids[middle++] = id;
    }
    this.split(ids, first, middle, lights);
    return (this.next[node] = this.split(ids, middle, end, lights));
  }

  /** Writes every node, from the leaves up. Returns the sum of their radii. */
  private fit(lights: Float32Array): number {
    const { next, sums } = this;
    const words = new Uint32Array(lights.buffer);
    let size = 0;
    for (let node = next.length - 1; node >= 0; node--) {
      const light = this.leaves[node] * LIGHT.words;
      const isLeaf = next[node] === node + 1;
      if (isLeaf) this.sumLeaf(node * Sum.Count, lights, words, light);
      else this.sumChildren(node * Sum.Count, (node + 1) * Sum.Count, next[node + 1] * Sum.Count);
      const flags =
        (words[light + KIND] === LightKind.Rectangle ? Falloff.Physical | LampFlags.Fixed : words[light + FALLOFF]) |
        (words[light + CLUSTERED] ? LampFlags.Clustered : 0) |
        (sums[node * Sum.Count + Sum.Receivers] === MIXED ? LampFlags.Mixed : 0) |
        (isLeaf && words[light + KIND] === LightKind.Spot ? LampFlags.Spot : 0);
      this.write(node, flags, flags & LampFlags.Spot ? 1 / spotShare(lights[light + CONE]) : 1);
      size += sums[node * Sum.Count + Sum.Radius];
    }
    return size;
  }

  private sumLeaf(at: number, lights: Float32Array, words: Uint32Array, light: number): void {
    const { sums } = this;
    const kind = words[light + KIND];
    // The mean intensity over all directions as a share of the peak, and the mean cosine to the axis.
    let [share, cosine, radius] = [1, 0, lights[light + RADIUS]];
    if (kind === LightKind.Spot) cosine = 1 - 2 * (share = spotShare(lights[light + CONE]));
    if (kind === LightKind.Rectangle) {
      const [width, height] = [WIDTH, HEIGHT].map((side) => lengthAt(lights, light + side));
      [share, cosine, radius] = [width * height, 2 / 3, Math.hypot(width, height)];
    }
    const color = light + COLOR;
    const flux =
      share * (Math.abs(lights[color]) + Math.abs(lights[color + 1]) + Math.abs(lights[color + 2])) + MIN_FLUX;
    for (let k = 0; k < 3; k++) {
      sums[at + Sum.Center + k] = lights[light + POSITION + k];
      sums[at + Sum.Low + k] = lights[light + POSITION + k] - Math.abs(radius);
      sums[at + Sum.High + k] = lights[light + POSITION + k] + Math.abs(radius);
      sums[at + Sum.Color + k] = share * Math.abs(lights[color + k]) + GREY * flux;
      sums[at + Sum.Aim + k] = flux * cosine * lights[light + DIRECTION + k];
    }
    sums[at + Sum.Radius] = Math.abs(radius);
    sums[at + Sum.Flux] = flux;
    sums[at + Sum.AimedFlux] = kind === LightKind.Point ? 0 : flux;
    sums[at + Sum.Range] = lights[light + RANGE];
    sums[at + Sum.Receivers] = words[light + RECEIVERS];
  }

  private sumChildren(at: number, a: number, b: number): void {
    const { sums } = this;
    for (let k: number = Sum.Color; k <= Sum.AimedFlux; k++) sums[at + k] = sums[a + k] + sums[b + k];
    const share = sums[b + Sum.Flux] / sums[at + Sum.Flux];
    let apart = 0;
    let toCorner = 0;
    for (let k = 0; k < 3; k++) {
      const step = sums[b + Sum.Center + k] - sums[a + Sum.Center + k];
      const center = (sums[at + Sum.Center + k] = sums[a + Sum.Center + k] + share * step);
      const low = (sums[at + Sum.Low + k] = Math.min(sums[a + Sum.Low + k], sums[b + Sum.Low + k]));
      const high = (sums[at + Sum.High + k] = Math.max(sums[a + Sum.High + k], sums[b + Sum.High + k]));
      apart += step * step;
      toCorner += Math.max(center - low, high - center) ** 2;
    }
    apart = Math.sqrt(apart);
    const aroundBoth = Math.max(share * apart + sums[a + Sum.Radius], (1 - share) * apart + sums[b + Sum.Radius]);
    sums[at + Sum.Radius] = Math.min(aroundBoth, Math.sqrt(toCorner));
    sums[at + Sum.Range] = Math.max(sums[a + Sum.Range], sums[b + Sum.Range]);
    sums[at + Sum.Receivers] = sums[a + Sum.Receivers] === sums[b + Sum.Receivers] ? sums[a + Sum.Receivers] : MIXED;
  }

  private write(node: number, flags: number, colorScale: number): void {
    const { section, sums } = this;
    const at = node * WORDS;
    const from = node * Sum.Count;
    const aimedFlux = sums[from + Sum.AimedFlux];
    const cosine = aimedFlux && lengthAt(sums, from + Sum.Aim) / aimedFlux;
    const aimScale = aimedFlux && 1 / (aimedFlux * Math.max(1 - cosine, 1e-4));
    for (let k = 0; k < 3; k++) {
      section.setFloat(at + fields.center.offset + k, sums[from + Sum.Center + k]);
      section.setFloat(at + fields.color.offset + k, colorScale * sums[from + Sum.Color + k]);
      section.setFloat(at + fields.aim.offset + k, aimScale * sums[from + Sum.Aim + k]);
    }
    section.setFloat(at + fields.radius.offset, sums[from + Sum.Radius]);
    section.setFloat(at + fields.range.offset, sums[from + Sum.Range]);
    section.setFloat(at + fields.aimedShare.offset, aimedFlux / sums[from + Sum.Flux]);
    section.setWord(at + fields.next.offset, this.next[node]);
    section.setWord(at + fields.flags.offset, flags);
    section.setWord(at + fields.light.offset, this.leaves[node]);
    section.setWord(at + fields.receiverSet.offset, Math.max(sums[from + Sum.Receivers], 0));
  }
}

/** About the same under all three of Babylon's falloffs. */
function spotShare(coneCosine: number): number {
  return Math.max(1 - coneCosine, 1e-6) / 6;
}

function lengthAt(values: Float32Array | Float64Array, at: number): number {
  return Math.sqrt(values[at] ** 2 + values[at + 1] ** 2 + values[at + 2] ** 2);
}
