/** Radiance's run-length coding has no other widths. */
const CODED_WIDTHS = { min: 8, max: 0x7fff };
const MAX_RUN = 127;

/** Three mantissas and their shared exponent. */
function toRgbe(red: number, green: number, blue: number): number[] {
  const largest = Math.max(red, green, blue);
  if (!(largest > 1e-32)) return [0, 0, 0, 0];
  const exponent = Math.floor(Math.log2(largest)) + 1;
  const unit = 2 ** (8 - exponent);
  return [red * unit, green * unit, blue * unit, exponent + 128];
}

function encodeRow(rgbe: Uint8ClampedArray): Uint8Array<ArrayBuffer> {
  const width = rgbe.length / 4;
  if (width < CODED_WIDTHS.min || width > CODED_WIDTHS.max) return Uint8Array.from(rgbe);
  const bytes = [2, 2, width >> 8, width & 0xff];
  for (let channel = 0; channel < 4; channel++) {
    const at = (x: number): number => rgbe[4 * x + channel];
    const startsRun = (x: number): boolean => at(x) === at(x + 1) && at(x) === at(x + 2);
    for (let start = 0, end = 1; start < width; start = end++) {
      const isRun = startsRun(start);
      while (end < width && end - start < MAX_RUN && (isRun ? at(end) === at(start) : !startsRun(end))) end++;
      bytes.push(end - start + (isRun ? 128 : 0));
      for (let x = start; x < (isRun ? start + 1 : end); x++) bytes.push(at(x));
    }
  }
  return Uint8Array.from(bytes);
}

/** A Radiance picture (`.hdr`). Each row has four floats for a pixel, of which the last is unused. The top one comes first. */
export async function encodeRadianceAsync(
  { width, height }: { width: number; height: number },
  rows: AsyncIterable<Float32Array>,
): Promise<Blob> {
  const parts: BlobPart[] = [`#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y ${height} +X ${width}\n`];
  const rgbe = new Uint8ClampedArray(4 * width);
  for await (const row of rows) {
    for (let i = 0; i < row.length; i += 4) rgbe.set(toRgbe(row[i], row[i + 1], row[i + 2]), i);
    parts.push(encodeRow(rgbe));
  }
  return new Blob(parts, { type: "image/vnd.radiance" });
}
