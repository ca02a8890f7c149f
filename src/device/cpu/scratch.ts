/** Fresh memory costs more than a fast build does with it, so builds share this until it is collected. */
let lastScratch: WeakRef<ArrayBuffer> | undefined;

export function allocateScratch(byteLength: number): ArrayBuffer {
  let scratch = lastScratch?.deref();
  if (!scratch || scratch.byteLength < byteLength) {
    // Growing by powers of two bounds what a turn of ever larger builds keeps alive. Untouched pages cost nothing.
    scratch = new ArrayBuffer(byteLength > 2 ** 26 ? byteLength : 2 ** Math.ceil(Math.log2(byteLength + 2 ** 12)));
    lastScratch = new WeakRef(scratch);
  }
  return scratch;
}
