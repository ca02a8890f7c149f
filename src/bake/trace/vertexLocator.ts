import { Place } from "../../baked/bakeData.js";
import type { Steps } from "../../device/cpu/steps.js";
import type { Backend, Kernel, QuadArray, Resources } from "../../render/backend/backend.js";
import { link } from "../../shader/module.js";
import type { AtlasPlan } from "../charts/atlasPlan.js";
import type { Surface } from "../receivers.js";
import { areaOf, listCorners } from "../triangles.js";
import locateVertices from "./locateVertices.wgsl";
import type { Locator, Window } from "./locator.js";

/** Gives each vertex the mean light around it: one that stands in a corner or under a wall would else blacken its faces. */
export class VertexLocator implements Locator {
  readonly isScattered = true;
  readonly anchorRounds = 8;
  private readonly owners: QuadArray;
  private readonly cornerLists: QuadArray;
  private kernel!: Kernel;
  private surfaces: readonly Surface[] = [];
  private plan!: AtlasPlan;
  /** For each surface and vertex, where its corners are listed, or 0 if it has none. */
  private readonly listStarts: Uint32Array[] = [];

  constructor(private readonly backend: Backend) {
    this.owners = backend.createQuads("owners");
    this.cornerLists = backend.createQuads("cornerLists");
  }

  createKernel(): Kernel {
    return (this.kernel = this.backend.createKernel("bake vertices", link(locateVertices)));
  }

  *build(surfaces: readonly Surface[], plan: AtlasPlan): Steps {
    this.surfaces = surfaces;
    this.plan = plan;
    const length = surfaces.reduce((sum, { positions, indices }) => sum + positions.length / 3 + 2 * indices.length, 1);
    const words = new Uint32Array(length);
    const floats = new Float32Array(words.buffer);
    let at = 1;
    for (const surface of surfaces) {
      const listStarts = new Uint32Array(surface.positions.length / 3);
      const { starts, corners } = listCorners(surface.indices, listStarts.length);
      listStarts.forEach((_, vertex) => {
        const first = at++;
        let area = 0;
        for (const corner of corners.subarray(starts[vertex], starts[vertex + 1])) {
          words[at++] = corner;
          floats[at++] = area += areaOf(surface, Math.floor(corner / 3));
        }
        words[first] = starts[vertex + 1] - starts[vertex];
        for (let i = first + 2; i < at; i += 2) floats[i] /= area;
        listStarts[vertex] = area > 0 ? first : 0;
      });
      this.listStarts.push(listStarts);
      yield;
    }
    this.cornerLists.reserve(words.byteLength);
    this.cornerLists.write(0, words);
  }

  startWindow(window: Window): void {
    const owners = new Uint32Array(2 * window.width * window.height);
    let useIndex = 0;
    this.surfaces.forEach(({ uses }, i) => {
      for (const [use, { isTwoSided }] of uses.entries()) {
        const [left, top, width, , page] = this.plan.layouts[i].places.subarray(use * Place.Size);
        for (let side = 0; page === window.page && side <= +isTwoSided; side++) {
          this.listStarts[i].forEach((start, vertex) => {
            const x = left + side * width + (vertex % width) - window.x;
            const y = top + Math.floor(vertex / width) - window.y;
            if (x < 0 || y < 0 || x >= window.width || y >= window.height) return;
            owners[2 * (y * window.width + x)] = 2 * useIndex + side;
            owners[2 * (y * window.width + x) + 1] = start;
          });
        }
        useIndex++;
      }
    });
    this.owners.reserve(owners.byteLength);
    this.owners.write(0, owners);
  }

  dispatch(resources: Resources, workgroups: readonly [number, number]): void {
    const own = { owners: this.owners.resources.owners0, cornerLists: this.cornerLists.resources.cornerLists0 };
    this.kernel.dispatch({ ...resources, ...own }, workgroups);
  }

  dispose(): void {
    this.owners.dispose();
    this.cornerLists.dispose();
  }
}
