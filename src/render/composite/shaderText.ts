import { guardFromPreprocessor } from "../../babylon/preprocessor.js";

/** A shader being edited. An anchor that is not there is reported, never passed over. */
export class ShaderText {
  constructor(
    public text: string,
    private readonly onMissing: (anchor: string) => void,
  ) {}

  /** A piece of it, to be edited apart. */
  part(start: number, end?: number): ShaderText {
    return new ShaderText(this.text.slice(start, end), this.onMissing);
  }

  /** Returns where `anchor` next is, or -1. */
  find(anchor: string, from: number = 0): number {
    const at = this.text.indexOf(anchor, from);
    if (at < 0) this.onMissing(anchor);
    return at;
  }

  insertAt(at: number, code: string): void {
    if (at >= 0) this.text = `${this.text.slice(0, at)}\n${guardFromPreprocessor(code)}\n${this.text.slice(at)}`;
  }

  insertBefore(anchor: string, code: string, from: number = 0): void {
    if (code) this.insertAt(this.find(anchor, from), code);
  }

  /** Before one of Babylon's named points in the fragment shader. */
  insertAtPoint(point: string, code: string): void {
    this.insertBefore(`#define CUSTOM_FRAGMENT_${point}`, code);
  }

  replaceAll(anchor: string, replacement: string): void {
    if (this.find(anchor) >= 0) this.text = this.text.replaceAll(anchor, () => replacement);
  }
}
