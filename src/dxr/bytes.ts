import { fail } from "./errors.js";
import type { Bytes } from "./rayTracingDevice.js";

export function isBytes(source: unknown): source is Bytes {
  return ArrayBuffer.isView(source) || source instanceof ArrayBuffer;
}

/** A view of the same memory. */
export function toBytes(field: string, source: Bytes): Uint8Array {
  if (!isBytes(source)) fail(field, "must be a typed array, a DataView or an ArrayBuffer");
  return ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
}
