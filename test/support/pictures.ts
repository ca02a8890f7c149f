// A picture is { width, height, data }: RGBA bytes, top row first.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";

/** Decodes a PNG or a JPEG. */
export function decodePicture(bytes) {
  const { width, height, data } = bytes[0] === 0xff ? jpeg.decode(bytes) : PNG.sync.read(Buffer.from(bytes));
  return { width, height, data };
}

export function savePng(path, { width, height, data }) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, PNG.sync.write({ width, height, data: Buffer.from(data) }));
}

/** Red, green, blue and alpha, from 0 to 255. */
export function pixelAt({ width, data }, x, y) {
  const at = (Math.floor(y) * width + Math.floor(x)) * 4;
  return [...data.subarray(at, at + 4)];
}
