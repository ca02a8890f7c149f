/** Records that are written anew each frame, one after the other. */
export class QuadList {
  /** Both are replaced as it grows. */
  words = new Uint32Array(0);
  floats = new Float32Array(0);
  /** In words. */
  length: number = 0;

  get used(): Uint32Array {
    return this.words.subarray(0, this.length);
  }

  /** Adds whole quads that hold so many words, and returns the first word. They hold anything. */
  extend(wordCount: number): number {
    const at = this.length;
    this.length += (wordCount + 3) & ~3;
    if (this.length > this.words.length) {
      const words = new Uint32Array(Math.max(this.length, 2 * at));
      words.set(this.words);
      this.words = words;
      this.floats = new Float32Array(words.buffer);
    }
    return at;
  }
}
