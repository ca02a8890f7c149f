// The part of the stored format that D3D12 defines: the header, and the list of BLAS addresses that follows it.

import { toBytes } from "../dxr/bytes.js";
import type { Address } from "../dxr/descs.js";
import { MatchingIdentifierStatus } from "../dxr/enums.js";
import { checkInteger, fail } from "../dxr/errors.js";
import { readAddress, writeAddress } from "../dxr/instanceDescs.js";
import type { Bytes } from "../dxr/rayTracingDevice.js";
import { LAYOUT_VERSION } from "./layout.js";

/** Changes whenever anything but the tree is stored differently. Every earlier version must stay readable. */
const FORMAT_VERSION = 1;
/** 7c1e5ba9-d43f-4e86-9a27-b0f36c58e1d2. */
const GUID = [0x7c1e5ba9, 0x4e86d43f, 0xf3b0279a, 0xd2e1586c];
const IDENTIFIER_BYTES = 32;

export const STORED_HEADER_WORDS = 14;

export enum StoredWord {
  FormatVersion = 4,
  LayoutVersion = 5,
  SerializedSize = 8,
  DeserializedSize = 10,
  AddressCount = 12,
}

export function writeStoredHeader(stored: Uint32Array, deserializedBytes: number, addressCount: number): void {
  stored.set(GUID);
  stored[StoredWord.FormatVersion] = FORMAT_VERSION;
  stored[StoredWord.LayoutVersion] = LAYOUT_VERSION;
  writeAddress(stored, StoredWord.SerializedSize, stored.byteLength);
  writeAddress(stored, StoredWord.DeserializedSize, deserializedBytes);
  stored[StoredWord.AddressCount] = addressCount;
}

function viewOf(data: Bytes): DataView {
  const { buffer, byteOffset, byteLength } = toBytes("data", data);
  return new DataView(buffer, byteOffset, byteLength);
}

/** Whether this release can deserialise `data`, judged by its first 32 bytes alone. */
export function checkMatchingIdentifier(data: Bytes): MatchingIdentifierStatus {
  const view = viewOf(data);
  if (view.byteLength < IDENTIFIER_BYTES || GUID.some((word, i) => view.getUint32(4 * i, true) !== word)) {
    return MatchingIdentifierStatus.Unrecognized;
  }
  return view.getUint32(4 * StoredWord.FormatVersion, true) === FORMAT_VERSION
    ? MatchingIdentifierStatus.CompatibleWithDevice
    : MatchingIdentifierStatus.IncompatibleVersion;
}

export function failDamaged(cause: string): never {
  fail("data", `is damaged: ${cause}`);
}

/** Checks the header against the bytes at hand. Returns those that it claims, and the number of addresses. */
export function openStored(data: Bytes): { view: DataView; addressCount: number } {
  const view = viewOf(data);
  const { buffer, byteOffset, byteLength } = view;
  if (byteLength < 4 * STORED_HEADER_WORDS) fail("data", `is truncated: ${byteLength} bytes are less than a header`);
  const header = new Uint32Array(buffer.slice(byteOffset, byteOffset + 4 * STORED_HEADER_WORDS));
  const status = checkMatchingIdentifier(header);
  if (status === MatchingIdentifierStatus.Unrecognized) fail("data", "is not a serialised acceleration structure");
  if (status === MatchingIdentifierStatus.IncompatibleVersion) {
    const version = header[StoredWord.FormatVersion];
    fail("data", `has format version ${version}, but this release reads up to ${FORMAT_VERSION}`);
  }
  const size = readAddress(header, StoredWord.SerializedSize);
  if (size > byteLength) fail("data", `is truncated: it has ${byteLength} of ${size} bytes`);
  const addressCount = header[StoredWord.AddressCount];
  if (size % 4 !== 0 || size < addressOffset(addressCount)) failDamaged("its header contradicts its size");
  return { view: new DataView(buffer, byteOffset, size), addressCount };
}

/** The byte at which an entry of the address list starts. */
export function addressOffset(index: number): number {
  return 4 * STORED_HEADER_WORDS + 8 * index;
}

/** The BLAS address of each instance of a serialised TLAS, 0 for an inactive one. Empty for a BLAS. */
export function readSerializedAddresses(data: Bytes): Address[] {
  const { view, addressCount } = openStored(data);
  return Array.from({ length: addressCount }, (_, i) => Number(view.getBigUint64(addressOffset(i), true)));
}

/** Replaces, in place, each non-null BLAS address of a serialised TLAS by what `remap` returns for it. */
export function remapSerializedAddresses(
  data: Bytes,
  remap: (address: Address, instanceIndex: number) => Address,
): void {
  const addresses = readSerializedAddresses(data).map((address, i) =>
    address === 0 ? 0 : checkInteger("the result of remap", remap(address, i)),
  );
  const view = viewOf(data);
  addresses.forEach((address, i) => view.setBigUint64(addressOffset(i), BigInt(address), true));
}
