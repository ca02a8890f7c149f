import { FromHalfFloat } from "@babylonjs/core/Misc/halfFloat.js";
import { fail } from "../dxr/errors.js";
import { encodePngAsync } from "../images/png.js";
import { encodeRadianceAsync } from "../images/radiance.js";
import type { BakeData } from "./bakeData.js";

/** The page gets a turn after each so many texels. */
const SLICE_TEXELS = 1 << 16;

/** How lightmaps are written as images. */
export interface LightmapOptions {
  /** `"hdr"`, the default, is a Radiance file of linear light. `"png"` has gamma 2.2, and clips light above 1. */
  format?: "hdr" | "png";
  /** Scales the light first. The default is 1. */
  exposure?: number;
}

/** From the top down, which is from v = 1, as Babylon reads an image by default. */
async function* rowsOf(data: BakeData, page: number, exposure: number): AsyncGenerator<Float32Array> {
  const { width, height, light, isOcclusionOnly } = data;
  const factor = exposure * (isOcclusionOnly ? 1 : data.scale);
  const row = new Float32Array(4 * width);
  for (let y = height - 1; y >= 0; y--) {
    const start = (page * height + y) * row.length;
    for (let i = 0; i < row.length; i++) row[i] = factor * FromHalfFloat(light[start + (isOcclusionOnly ? i | 3 : i)]);
    yield row;
    if (y % Math.ceil(SLICE_TEXELS / width) === 0) await new Promise((resolve) => setTimeout(resolve));
  }
}

async function* toGammaBytes(rows: AsyncIterable<Float32Array>): AsyncGenerator<Uint8Array> {
  for await (const row of rows) {
    const bytes = new Uint8Array(row.length).fill(255);
    for (let i = 0; i < row.length; i++) if (i % 4 < 3 && row[i] < 1) bytes[i] = 255 * row[i] ** (1 / 2.2) + 0.5;
    yield bytes;
  }
}

/** One file for each page. */
export async function encodeLightmapsAsync(
  data: BakeData,
  { format = "hdr", exposure = 1 }: LightmapOptions = {},
): Promise<Blob[]> {
  if (format !== "hdr" && format !== "png") fail("format", `must be "hdr" or "png", not ${format}`);
  if (!(exposure > 0 && exposure < Infinity)) fail("exposure", `must be above 0, not ${exposure}`);
  const files = [];
  for (let page = 0; page < data.pageCount; page++) {
    const rows = rowsOf(data, page, exposure);
    files.push(await (format === "hdr" ? encodeRadianceAsync(data, rows) : encodePngAsync(data, toGammaBytes(rows))));
  }
  return files;
}
