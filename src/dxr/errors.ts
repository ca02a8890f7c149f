/** The job is valid but larger than the device can hold. Nothing has changed. */
export class CapacityError extends Error {
  override readonly name = "CapacityError";
}

/** Refuses a call, naming the field at fault. */
export function fail(field: string, cause: string): never {
  throw new Error(`${field}: ${cause}`);
}

/** Returns `value` if it is a whole number from 0 to `max`. */
export function checkInteger(field: string, value: number, max: number = Number.MAX_SAFE_INTEGER): number {
  if (!Number.isInteger(value) || value < 0 || value > max) {
    fail(field, `must be a whole number from 0 to ${max}, not ${String(value)}`);
  }
  return value;
}

/** Returns `value` if it has only `known` bits. */
export function checkCount(field: string, value: number, max: number, min: number = 1): number {
  if (!Number.isInteger(value) || value < min || value > max) {
    fail(field, `must be a whole number from ${min} to ${max}, not ${String(value)}`);
  }
  return value;
}

export function checkFlags(field: string, value: number, known: number): number {
  if (checkInteger(field, value, 0xffffffff) & ~known) {
    fail(field, `has the unknown bits 0x${((value & ~known) >>> 0).toString(16)}`);
  }
  return value;
}

export function checkAligned(field: string, value: number, alignment: number): void {
  if (value % alignment !== 0)
    fail(field, `must be a multiple of ${alignment} bytes, but is ${value % alignment} over`);
}
