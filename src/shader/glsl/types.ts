/** "abstract" is a whole number with no suffix, which takes the type of what it meets. */
export type Scalar = "float" | "int" | "uint" | "bool" | "abstract";

/** A WGSL type, under its name in GLSL. */
export interface Type {
  readonly glsl: string;
  /** Of a scalar, vector or matrix, or of a texture's texels. */
  readonly scalar?: Scalar;
  readonly rows?: number;
  readonly columns?: number;
  readonly element?: Type;
  readonly count?: number;
  readonly fields?: ReadonlyMap<string, Type>;
}

/** A translated expression. */
export interface Value {
  readonly code: string;
  readonly type: Type;
  /** Of a whole number that is known before the shader runs. */
  readonly constant?: number;
  /** Where it is in an array of `uvec4`, so that one field can be read without the rest. */
  readonly place?: Place;
  /** Reads an element of an array that a texture holds. */
  readonly load?: (index: Value) => Value;
}

export interface Place {
  readonly array: string;
  readonly word: number;
}

const VECTOR_PREFIXES = { float: "", int: "i", abstract: "i", uint: "u", bool: "b" };

export const VOID: Type = { glsl: "void" };

/** With one row, a scalar. */
export function vector(scalar: Scalar, rows: number = 1): Type {
  const glsl = rows > 1 ? `${VECTOR_PREFIXES[scalar]}vec${rows}` : scalar.replace("abstract", "int");
  return { glsl, scalar, rows };
}

export function matrix(columns: number, rows: number): Type {
  return { glsl: `mat${columns}x${rows}`, scalar: "float", rows, columns };
}

export function array(element: Type, count: number): Type {
  return { glsl: `${element.glsl}[${count}]`, element, count };
}

export function concrete(type: Type): Type {
  return type.scalar === "abstract" ? vector("int", type.rows) : type;
}

/** A literal. A concrete integer wraps to 32 bits. */
export function wholeNumber(value: number, scalar: Scalar): Value {
  const type = vector(scalar);
  if (scalar === "float" || scalar === "bool") return { code: `${type.glsl}(${value.toExponential()})`, type };
  const constant = scalar === "uint" ? value >>> 0 : scalar === "int" ? value | 0 : value;
  return { code: scalar === "uint" ? `${constant}u` : constant < 0 ? `(${constant})` : `${constant}`, type, constant };
}

/** Gives an abstract value a scalar type. Any other stays as it is. */
export function coerce(value: Value, scalar: Scalar | undefined): Value {
  if (value.type.scalar !== "abstract" || !scalar || scalar === "abstract") return value;
  if (value.constant !== undefined) return wholeNumber(value.constant, scalar);
  const type = vector(scalar, value.type.rows);
  return { code: scalar === "int" ? value.code : `${type.glsl}(${value.code})`, type };
}

export function unify(values: readonly Value[]): Value[] {
  const scalar = values.find(({ type }) => type.scalar !== "abstract")?.type.scalar;
  return values.map((value) => coerce(value, scalar));
}

export function call(name: string, values: readonly Value[], type: Type): Value {
  return { code: `${name}(${values.map(({ code }) => code).join(", ")})`, type };
}

/** Names of fields and locals get a prefix, since GLSL reserves many plain words. */
export function safeName(name: string): string {
  return `_${name}`;
}

/** What a struct, array, matrix or vector is made of, each with the code that selects it. */
function partsOf({ fields, element, count, columns, rows, scalar }: Type): [selector: string, type: Type][] {
  if (fields) return [...fields].map(([name, type]) => [`.${safeName(name)}`, type]);
  const part = element ?? vector(scalar!, columns ? rows : 1);
  return Array.from({ length: count ?? columns ?? rows! }, (_, i) => [`[${i}]`, part]);
}

export function zeroOf(type: Type): string {
  return `${type.glsl}(${type.scalar ? 0 : partsOf(type).map(([, part]) => zeroOf(part))})`;
}

/** WGSL's layout in memory, in words. */
export function layoutOf(type: Type): { align: number; size: number; offsets: number[] } {
  if (type.rows && !type.columns) {
    return { align: type.rows === 3 ? 4 : type.rows, size: type.rows, offsets: [0, 1, 2, 3] };
  }
  let [align, end] = [1, 0];
  const offsets = partsOf(type).map(([, part]) => {
    const layout = layoutOf(part);
    const offset = Math.ceil(end / layout.align) * layout.align;
    align = Math.max(align, layout.align);
    end = offset + layout.size;
    return offset;
  });
  return { align, size: Math.ceil(end / align) * align, offsets };
}

/** The value whose bits are at a place. */
export function valueAt(type: Type, place: Place): Value {
  const { array, word } = place;
  if (type.rows && !type.columns) {
    const bits = `${array}[${word >> 2}].${"xyzw".substr(word & 3, type.rows)}`;
    return { code: `${type.scalar === "float" ? "uintBitsToFloat" : type.glsl}(${bits})`, type };
  }
  const { offsets } = layoutOf(type);
  const parts = partsOf(type).map(([, part], i) => valueAt(part, { array, word: word + offsets[i] }));
  return { ...call(type.glsl, parts, type), place };
}

/** The code of each word of a value, with holes where there is padding. */
export function wordsOf({ code, type }: Value, word: number = 0, words: string[] = []): string[] {
  if (type.rows === 1) words[word] = `${type.scalar === "float" ? "floatBitsToUint" : "uint"}(${code})`;
  else {
    const { offsets } = layoutOf(type);
    partsOf(type).forEach(([selector, part], i) =>
      wordsOf({ code: code + selector, type: part }, word + offsets[i], words),
    );
  }
  return words;
}
