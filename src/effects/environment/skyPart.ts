import type { Backend, Image, Kernel } from "../../render/backend/backend.js";
import { groupsOver } from "../../render/gbuffer/grid.js";
import { SkyImages } from "../../render/scene/skyMap.js";
import skyPart from "./skyPart.wgsl";

const SAMPLES = { width: 128, height: 128, format: "rgba16float" } as const;
/** The dim parts have no fine detail. */
const DIM_SIZE = 64;

/** The maps of a part of the sky, and a table of directions toward it. */
export class SkyPart extends SkyImages {
  readonly samples: Image;

  /** @param side As in skyPart.wgsl. */
  constructor(
    backend: Backend,
    private readonly side: number,
  ) {
    super(backend);
    this.samples = backend.createImage("sky samples", SAMPLES);
  }

  /** @param sample The kernel of partSamples.wgsl. */
  takeFrom({ radiance }: SkyImages, sample: Kernel): void {
    const { side } = this;
    const size = side ? DIM_SIZE : radiance.desc.width;
    this.paint(skyPart, radiance.view, size, { part: { side, size } });
    sample.dispatch({ rtSkyMap: this.radiance.view, output: this.samples.view }, groupsOver(SAMPLES));
  }

  override dispose(): void {
    super.dispose();
    this.samples.dispose();
  }
}
