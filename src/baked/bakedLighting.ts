import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { checkInteger, fail } from "../dxr/errors.js";
import { AppliedLighting } from "./appliedLighting.js";
import { Place, type BakeData } from "./bakeData.js";
import { encodeLightmapsAsync, type LightmapOptions } from "./lightmapFiles.js";
import { keepEdits } from "./splitEdits.js";
import { drawnUvsOf, splits } from "./splitGeometry.js";
import type { StoredBake } from "./stored/format.js";
import { toStored, writeBakeAsync } from "./stored/write.js";

/** Where a mesh's light is in the lightmaps. */
export interface LightmapCoordinates {
  /** The index of the image. */
  page: number;
  /** Two for each vertex that the mesh has while it is baked. The bottom of the image is at v = 0. */
  uvs: Float32Array;
  /** What to add to u for the light of the back faces. It is 0 unless they have their own. */
  backOffset: number;
}

/** A bake that has just been made. It lights its scene, and can be saved. */
export class BakedLighting extends AppliedLighting {
  /** The stored form has the meshes as they were when baked, whatever becomes of them. */
  private contents: { data: BakeData; stored: StoredBake } | null;

  /** @internal */
  constructor(scene: Scene, data: BakeData) {
    super(scene, data);
    for (const geometry of scene.geometries) if (splits.has(geometry)) keepEdits(geometry, this.undos);
    this.contents = { data, stored: toStored(data) };
    this.undos.push(() => (this.contents = null));
  }

  /** The bytes that `ApplyBakedLightingAsync` takes. */
  async saveAsync(): Promise<Uint8Array<ArrayBuffer>> {
    return writeBakeAsync(this.open().stored);
  }

  /** An image for each page, of the irradiance over pi, or else of the occlusion. */
  async exportLightmapsAsync(options?: LightmapOptions): Promise<Blob[]> {
    return encodeLightmapsAsync(this.open().data, options);
  }

  /** For a mesh, an instance, or one of a mesh's thin instances. Null if it has no lightmap. */
  getLightmapCoordinates(mesh: AbstractMesh, thinIndex: number = 0): LightmapCoordinates | null {
    const { data } = this.open();
    const receiver = data.receivers.find((one) => one.mesh === mesh);
    if (!receiver) return null;
    checkInteger("thinIndex", thinIndex, receiver.places.length / Place.Size - 1);
    const [x, y, width, height, page] = receiver.places.subarray(thinIndex * Place.Size);
    const toPage = (uv: number, i: number): number =>
      i % 2 ? (y + uv * height) / data.height : (x + uv * width) / data.width;
    return { page, uvs: drawnUvsOf(receiver).map(toPage), backOffset: receiver.isTwoSided ? width / data.width : 0 };
  }

  private open(): { data: BakeData; stored: StoredBake } {
    return this.contents ?? fail("bake", "has been disposed");
  }
}
