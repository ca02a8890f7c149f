import { fail } from "../../dxr/errors.js";
import { HEADER_BYTES, MAGIC, VERSION, type StoredArray, type StoredBake } from "./format.js";

const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

function parse(body: Uint8Array): StoredBake | false {
  let at = body.indexOf(0);
  const stored: StoredBake = JSON.parse(textOf(body.subarray(0, at++)), (_, value) => {
    if (!value?.stride) return value;
    const { bytes, stride, count } = value as StoredArray;
    const array = new Uint8Array(Math.min(stride * count, body.length - at));
    for (let lane = 0; lane < stride && at < body.length; lane++) {
      for (let i = lane, sum = 0; i < array.length; i += stride) array[i] = sum = (sum + body[at++]) & 0xff;
    }
    return new (bytes > 2 ? Uint32Array : bytes > 1 ? Uint16Array : Uint8Array)(array.buffer);
  });
  return at === body.length && stored.light.length === 4 * stored.width * stored.height * stored.pageCount && stored;
}

export async function readBakeAsync(file: Blob): Promise<StoredBake> {
  const bytes = new Uint8Array(await file.slice(0, HEADER_BYTES).arrayBuffer());
  const version = bytes[MAGIC.length];
  if (textOf(bytes.subarray(0, MAGIC.length)) !== MAGIC) fail("bytes", "are not a saved bake");
  if (version > VERSION) fail("bytes", `are of version ${version}, and need a newer babylon-raytracing`);
  const zipped = file.slice(HEADER_BYTES).stream();
  // Gzip checks the length and the CRC-32.
  const stored = await new Response(zipped.pipeThrough(new DecompressionStream("gzip")))
    .arrayBuffer()
    .then((body) => parse(new Uint8Array(body)))
    .catch(() => false as const);
  return (version && stored) || fail("bytes", "are damaged");
}
