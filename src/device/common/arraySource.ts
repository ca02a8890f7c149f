/** A smaller array is filled before another thread could have made it. */
export const MIN_ORDERED_BYTES = 2 ** 23;

/** Makes large arrays while the calling thread does something else. */
export interface ArraySource {
  /** Zeros, or null if the caller had better make them itself. */
  allocateAsync(byteLength: number): Promise<ArrayBuffer | null>;
  /** Gives back all that it holds. It can be used again. */
  release(): void;
}
