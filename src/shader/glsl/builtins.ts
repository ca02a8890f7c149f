// WGSL's operators and built-in functions in GLSL ES 3.00.
import { textureFunction } from "./textures.js";
import { call, coerce, concrete, matrix, unify, valueAt, vector, wholeNumber, wordsOf } from "./types.js";
import type { Type, Value } from "./types.js";

/** Declares, once, a function whose parameters are `a`, `b` and `c`, and calls it. */
export type Helper = (name: string, values: readonly Value[], type: Type, result: string) => Value;

const FLOAT = vector("float");
const BOOL = vector("bool");
const COMPARISONS: Record<string, string> = {
  "<": "lessThan",
  "<=": "lessThanEqual",
  ">": "greaterThan",
  ">=": "greaterThanEqual",
  "==": "equal",
  "!=": "notEqual",
};
const RENAMED: Record<string, string> = {
  atan2: "atan",
  dpdx: "dFdx",
  dpdy: "dFdy",
  inverseSqrt: "inversesqrt",
  round: "roundEven",
  pack2x16float: "packHalf2x16",
  pack2x16snorm: "packSnorm2x16",
  unpack2x16float: "unpackHalf2x16",
  unpack2x16snorm: "unpackSnorm2x16",
};
const FOLDS: Record<string, (a: bigint, b: bigint) => bigint> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << b,
  ">>": (a, b) => a >> b,
};
/** The floats that convert to an integer type. WGSL clamps to them, and GLSL leaves the rest undefined. */
const FLOAT_RANGES: Record<string, string> = { int: "-2147483648.0, 2147483520.0", uint: "0.0, 4294967040.0" };
const OF_ANY_NUMBER = /^(abs|sign|min|max|clamp)$/;
const OF_FLOATS =
  /^(a?(sin|cos|tan)|atan2|ceil|floor|fract|round|trunc|exp2?|log2?|pow|sqrt|inverseSqrt|mix|step|cross|normalize|reflect|dpd[xy])$/;

function lanes({ rows }: Type): string[] {
  return rows === 1 ? [""] : [".x", ".y", ".z", ".w"].slice(0, rows);
}

function productType(a: Type, b: Type): Type {
  if (a.columns && b.columns) return matrix(b.columns, a.rows!);
  if (a.rows === 1 || b.rows === 1) return a.rows === 1 ? b : a;
  return vector(a.scalar!, b.columns ?? a.rows);
}

/** GLSL leaves a division by zero undefined, and the remainder of a negative number too. */
function divideIntegers(a: Value, operator: string, b: Value, type: Type, helper: Helper): Value {
  const isSigned = type.scalar !== "uint";
  const divisor = b.constant ? "b" : isSigned ? "(b + 1 - abs(sign(b)))" : "max(b, 1u)";
  const result = isSigned && operator === "%" ? `a - a / ${divisor} * ${divisor}` : `a ${operator} ${divisor}`;
  if (result === `a ${operator} b`) return { code: `(${a.code} ${operator} ${b.code})`, type };
  return helper(`${b.constant ? "" : "Safe"}${operator === "%" ? "Rest" : "Divide"}`, [a, b], type, result);
}

/** A scalar or vector as another of the same size. */
export function convert(value: Value, type: Type): Value {
  if (value.constant !== undefined && type.rows === 1) return wholeNumber(value.constant, type.scalar!);
  const range = value.type.scalar === "float" && FLOAT_RANGES[type.scalar!];
  return { code: `${type.glsl}(${range ? `clamp(${value.code}, ${range})` : value.code})`, type };
}

export function binary(left: Value, operator: string, right: Value, helper: Helper): Value {
  const isShift = operator === "<<" || operator === ">>";
  const [a, b] = isShift ? [left, right] : unify([left, right]);
  const { scalar, rows } = a.type;
  const infix = (type: Type): Value => ({ code: `(${a.code} ${operator} ${b.code})`, type });
  if (a.constant !== undefined && b.constant !== undefined && operator in FOLDS) {
    const exact = FOLDS[operator](BigInt(a.constant), BigInt(b.constant));
    return wholeNumber(Number(scalar === "abstract" ? exact : BigInt.asIntN(32, exact)), scalar!);
  }
  // WGSL takes a shift's count modulo 32.
  if (isShift && b.constant === undefined) {
    return { code: `(${a.code} ${operator} (${coerce(b, "uint").code} & 31u))`, type: a.type };
  }
  if (operator in COMPARISONS) {
    return rows === 1 ? infix(BOOL) : call(COMPARISONS[operator], [a, b], vector("bool", rows));
  }
  if (scalar === "bool" && operator.length === 1) {
    const each = lanes(a.type).map((lane) => `a${lane} ${operator.repeat(2)} b${lane}`);
    return helper(operator === "&" ? "And" : "Or", [a, b], a.type, `${a.type.glsl}(${each})`);
  }
  const type = operator === "*" ? productType(a.type, b.type) : rows === 1 && !isShift ? b.type : a.type;
  if (scalar !== "float" && (operator === "/" || operator === "%")) return divideIntegers(a, operator, b, type, helper);
  return operator === "%" ? helper("Rest", [a, b], type, "a - b * trunc(a / b)") : infix(type);
}

/** Beyond WGSL's, it also turns an array of `vec4u` into any type and back. */
export function bitcast(value: Value, type: Type, helper: Helper): Value {
  if (value.type.element) return helper(`To${type.glsl}`, [value], type, valueAt(type, { array: "a", word: 0 }).code);
  if (type.element) {
    const words = wordsOf({ code: "a", type: value.type });
    const quad = (i: number): string => `uvec4(${[0, 1, 2, 3].map((lane) => words[4 * i + lane] ?? "0u")})`;
    return helper("ToQuads", [value], type, `${type.glsl}(${Array.from({ length: type.count! }, (_, i) => quad(i))})`);
  }
  const [from, to] = [concrete(value.type).scalar, type.scalar];
  if ((from === "float") === (to === "float")) return call(type.glsl, [value], type);
  return call(from === "float" ? `floatBitsTo${to === "int" ? "Int" : "Uint"}` : `${from}BitsToFloat`, [value], type);
}

/** Null if there is no such function. */
export function builtin(name: string, given: Value[], helper: Helper): Value | null {
  if (name.startsWith("texture")) return textureFunction(name, given);
  const floats = given.map((value) => coerce(value, "float"));
  const values = unify(given);
  const glsl = RENAMED[name] ?? name;
  if (OF_FLOATS.test(name)) return call(glsl, floats, floats[0].type);
  if (name === "abs" && given[0].type.scalar === "uint") return given[0];
  if (OF_ANY_NUMBER.test(name)) return call(glsl, values, values[0].type);
  if (/^pack2x16/.test(name)) return call(glsl, given, vector("uint"));
  if (/^unpack2x16/.test(name)) return call(glsl, given, vector("float", 2));
  switch (name) {
    case "all":
    case "any":
      return given[0].type.rows === 1 ? given[0] : call(name, given, BOOL);
    case "length":
    case "distance":
    case "determinant":
      return call(name, floats, FLOAT);
    case "dot": {
      const { type } = values[0];
      if (type.scalar === "float") return call(name, values, FLOAT);
      const products = lanes(type).map((lane) => `a${lane} * b${lane}`);
      return helper("Dot", values, vector(type.scalar!), products.join(" + "));
    }
    case "fma":
      return { code: `(${floats[0].code} * ${floats[1].code} + ${floats[2].code})`, type: floats[0].type };
    case "smoothstep":
      // GLSL's is undefined for edges that descend.
      return helper("Smooth", floats, floats[2].type, "smoothstep(0.0, 1.0, (c - a) / (b - a))");
    case "saturate":
      return { code: `clamp(${floats[0].code}, 0.0, 1.0)`, type: floats[0].type };
    case "select": {
      const pair = unify(given.slice(0, 2));
      const { type } = pair[0];
      const each = lanes(given[2].type).map((lane) => `c${lane} ? b${lane} : a${lane}`);
      return helper("Select", [...pair, given[2]], type, `${type.glsl}(${each})`);
    }
    case "transpose":
      return call(name, given, matrix(given[0].type.rows!, given[0].type.columns!));
    case "reverseBits": {
      const swap = (value: Value, shift: number): Value => {
        const mask = `${0xffffffff / (2 ** shift + 1)}u`;
        return helper(`Swap${shift}`, [value], value.type, `(a >> ${shift}) & ${mask} | (a & ${mask}) << ${shift}`);
      };
      return [1, 2, 4, 8, 16].reduce(swap, given[0]);
    }
    case "pack4x8snorm": {
      const bytes = {
        code: `ivec4(floor(0.5 + clamp(${given[0].code}, -1.0, 1.0) * 127.0)) & 255`,
        type: vector("int", 4),
      };
      return helper("Pack", [bytes], vector("uint"), "uint(a.x | a.y << 8 | a.z << 16) | uint(a.w) << 24");
    }
    case "unpack4x8snorm":
      return helper(
        "Unpack",
        given,
        vector("float", 4),
        "max(vec4(ivec4(uvec4(a) << uvec4(24, 16, 8, 0)) >> 24) / 127.0, -1.0)",
      );
    default:
      return null;
  }
}
