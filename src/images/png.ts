const SIGNATURE = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a);
const RGBA = 6;
/** The filter that stores each byte's difference from the pixel to its left. */
const SUB = 1;

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

function chunk(type: string, data: Uint8Array): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(data.length + 12);
  bytes.set(new TextEncoder().encode(type), 4);
  bytes.set(data, 8);
  let crc = -1;
  for (let i = 4; i < bytes.length - 4; i++) crc = CRC_TABLE[(crc ^ bytes[i]) & 0xff] ^ (crc >>> 8);
  const view = new DataView(bytes.buffer);
  view.setUint32(0, data.length);
  view.setInt32(bytes.length - 4, ~crc);
  return bytes;
}

function filterRows(pixels: Uint8Array, width: number): Uint8Array<ArrayBuffer> {
  const rowBytes = 4 * width;
  const filtered = new Uint8Array(pixels.length + pixels.length / rowBytes);
  for (let from = 0, to = 0; from < pixels.length;) {
    filtered[to++] = SUB;
    for (let i = 0; i < rowBytes; i++, from++) filtered[to++] = pixels[from] - (i < 4 ? 0 : pixels[from - 4]);
  }
  return filtered;
}

/** `bands` has whole rows of RGBA bytes, from the top down. A canvas would round translucent colours, and Node has none. */
export async function encodePngAsync(
  { width, height }: { width: number; height: number },
  bands: AsyncIterator<Uint8Array>,
): Promise<Blob> {
  const header = new DataView(new ArrayBuffer(13));
  header.setUint32(0, width);
  header.setUint32(4, height);
  header.setUint8(8, 8);
  header.setUint8(9, RGBA);
  const parts = [SIGNATURE, chunk("IHDR", new Uint8Array(header.buffer))];
  const rows = new ReadableStream<BufferSource>({
    async pull(controller) {
      const { done, value } = await bands.next();
      if (done) controller.close();
      else controller.enqueue(filterRows(value, width));
    },
  });
  const keep = new WritableStream<Uint8Array>({ write: (data) => void parts.push(chunk("IDAT", data)) });
  await rows.pipeThrough(new CompressionStream("deflate")).pipeTo(keep);
  return new Blob([...parts, chunk("IEND", new Uint8Array())], { type: "image/png" });
}
