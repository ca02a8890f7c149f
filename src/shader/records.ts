// A struct is declared once, in WGSL. The build works out its layout, and the host writes its fields by name.
import type { ShaderModule } from "./module.js";

/** Offsets and sizes are in 32-bit words. */
export interface RecordLayout {
  readonly words: number;
  readonly fields: Readonly<Record<string, Field>>;
}

export interface Field {
  readonly offset: number;
  /** Numbers, or structs. Each struct of an array follows the one before. */
  readonly type: "float" | "integer" | RecordLayout;
}

type FieldValue = number | boolean | ArrayLike<number> | RecordValues | readonly RecordValues[];

/** By field. Vectors, matrices and arrays of numbers are flat, with any padding between their parts. */
export interface RecordValues {
  readonly [field: string]: FieldValue;
}

function writeFields(layout: RecordLayout, words: Uint32Array, floats: Float32Array, at: number, values: object): void {
  for (const name in layout.fields) {
    const { offset, type } = layout.fields[name];
    const value = (values as RecordValues)[name];
    if (value === undefined) throw new Error(`A GPU record has no value for "${name}"`);
    if (typeof type === "object") {
      [value]
        .flat()
        .forEach((part, i) => writeFields(type, words, floats, at + offset + i * type.words, part as object));
    } else if (typeof value === "object") (type === "float" ? floats : words).set(value as number[], at + offset);
    else (type === "float" ? floats : words)[at + offset] = +value;
  }
}

/** The struct's bytes, padded to whole quads. Every field must have a value. */
export function pack(layout: RecordLayout, values: object): Uint32Array<ArrayBuffer> {
  const words = new Uint32Array(4 * Math.ceil(layout.words / 4));
  writeFields(layout, words, new Float32Array(words.buffer), 0, values);
  return words;
}

/** A struct that is a uniform, or is marked `@record`. */
export function recordOf({ records }: ShaderModule, name: string): RecordLayout {
  if (!records?.[name]) throw new Error(`The shader has no record "${name}"`);
  return records[name];
}
