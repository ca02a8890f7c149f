import { binary, bitcast, builtin } from "./builtins.js";
import type { Module } from "./module.js";
import type { Tokens } from "./tokens.js";
import { array, call, coerce, layoutOf, matrix, safeName, unify, valueAt, vector, zeroOf } from "./types.js";
import type { Scalar, Type, Value } from "./types.js";

const LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"].map((row) => row.split(" "));
/** An array's size is read from this level on, so that it ends at the closing bracket. */
const SUM_LEVEL = 8;
const SCALARS: Record<string, Scalar> = { f32: "float", i32: "int", u32: "uint", bool: "bool" };
const SHAPES: Record<string, string> = { "2d": "2D", "2d_array": "2DArray", cube: "Cube" };

function literal(token: string): Value {
  const hexFloat = /^(0x\w+)p([+-]?\d+)/.exec(token);
  if (hexFloat || (!token.startsWith("0x") && /[.ef]/.test(token))) {
    const value = hexFloat ? Number(hexFloat[1]) * 2 ** Number(hexFloat[2]) : parseFloat(token);
    return { code: value.toExponential(), type: vector("float") };
  }
  const scalar = token.endsWith("u") ? "uint" : token.endsWith("i") ? "int" : "abstract";
  return { code: Number(token.replace(/[iu]$/, "")) + (scalar === "uint" ? "u" : ""), type: vector(scalar) };
}

function member({ code, type, place }: Value, name: string): Value {
  if (!type.fields) return { code: `${code}.${name}`, type: vector(type.scalar!, name.length) };
  const field = type.fields.get(name)!;
  if (!place) return { code: `${code}.${safeName(name)}`, type: field };
  const offset = layoutOf(type).offsets[[...type.fields.keys()].indexOf(name)];
  return valueAt(field, { array: place.array, word: place.word + offset });
}

/** Translates the types and expressions of one declaration as it reads them. */
export class Expressions {
  /** The innermost is the last. */
  protected readonly scopes = [new Map<string, Value>()];

  constructor(
    protected readonly module: Module,
    readonly tokens: Tokens,
  ) {}

  type(): Type {
    const name = this.tokens.next();
    return this.namedType(name) ?? this.tokens.fail(`"${name}" is no type`);
  }

  expression(level: number = 0): Value {
    if (level === LEVELS.length) return this.unary();
    let value = this.expression(level + 1);
    while (LEVELS[level].includes(this.tokens.peek())) {
      value = binary(value, this.tokens.next(), this.expression(level + 1), this.module.helper);
    }
    return value;
  }

  protected local(name: string): Value | undefined {
    return this.scopes
      .filter((scope) => scope.has(name))
      .pop()
      ?.get(name);
  }

  /** Null if the name is not a type's, or leaves part of the type to a constructor's arguments. */
  private namedType(name: string): Type | null {
    const { tokens } = this;
    if (Object.hasOwn(SCALARS, name)) return vector(SCALARS[name]);
    const [, columns, rows, suffix] = /^(?:vec|mat(\d)x)(\d)([fiu]?)$/.exec(name) ?? [];
    if (suffix) return columns ? matrix(+columns, +rows) : vector(SCALARS[`${suffix}32`], +rows);
    if (name === "sampler") return { glsl: "" };
    if (!(rows || /^(array|ptr|texture_\w+)$/.test(name)) || !tokens.accept("<")) return this.module.type(name);
    if (name.startsWith("texture_storage")) {
      const [format] = tokens.listUntil(">", () => tokens.next());
      return vector(format.endsWith("uint") ? "uint" : "float", 4);
    }
    if (name === "ptr" && tokens.next()) tokens.expect(",");
    let type = this.type();
    if (name === "array") {
      tokens.expect(",");
      type = array(type, parseInt(this.expression(SUM_LEVEL).code));
    } else if (rows) {
      type = columns ? matrix(+columns, +rows) : vector(type.scalar!, +rows);
    } else if (name !== "ptr") {
      const shape = SHAPES[name.replace("texture_", "")];
      type = { glsl: `${type.scalar === "uint" ? "u" : ""}sampler${shape}`, scalar: type.scalar };
    }
    tokens.expect(">");
    return type;
  }

  private unary(): Value {
    const { tokens } = this;
    // A pointer is the variable itself.
    if (tokens.accept("&") || tokens.accept("*")) return this.unary();
    if (!/^[-!~]$/.test(tokens.peek())) return this.postfix(this.primary());
    const operator = tokens.next();
    const value = this.unary();
    if (operator === "!" && value.type.rows! > 1) return call("not", [value], value.type);
    return { code: `(${operator}${value.code})`, type: value.type };
  }

  private postfix(value: Value): Value {
    const { tokens } = this;
    if (tokens.accept(".")) return this.postfix(member(value, tokens.next()));
    if (!tokens.accept("[")) return value;
    const [index] = tokens.listUntil("]", () => this.expression());
    const { element, scalar, columns, rows } = value.type;
    const type = element ?? vector(scalar!, columns ? rows : 1);
    return this.postfix({ code: `${value.code}[${index.code}]`, type });
  }

  private primary(): Value {
    const { tokens, module } = this;
    const name = tokens.next();
    const list = (end: string): Value[] => tokens.listUntil(end, () => this.expression());
    if (name === "(") return list(")")[0];
    if (/^\d/.test(name)) return literal(name);
    if (name === "true" || name === "false") return { code: name, type: vector("bool") };
    const known = this.local(name) ?? module.value(name);
    if (known) return known;
    if (module.isFunction(name)) return module.call(name, list(tokens.next() === "[" ? "]" : ")"));
    if (name === "bitcast") {
      tokens.expect("<");
      const [target] = tokens.listUntil(">", () => this.type());
      tokens.expect("(");
      return bitcast(list(")")[0], target, module.helper);
    }
    const type = this.namedType(name);
    if (!tokens.accept("(")) tokens.fail(`"${name}" is not declared`);
    const values = list(")");
    if (type || /^(array|vec\d)$/.test(name)) return this.construct(name, type, values);
    return builtin(name, values, module.helper) ?? tokens.fail(`there is no function "${name}"`);
  }

  private construct(name: string, given: Type | null, values: Value[]): Value {
    const first = unify(values)[0]?.type;
    const type = given ?? (name === "array" ? array(first, values.length) : vector(first.scalar!, +name[3]));
    if (values.length === 0) return { code: zeroOf(type), type };
    const fields = [...(type.fields?.values() ?? [])];
    const parts = values.map((value, i) => coerce(value, (fields[i] ?? type.element)?.scalar));
    return call(type.glsl, parts, type);
  }
}
