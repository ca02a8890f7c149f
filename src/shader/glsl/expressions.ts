import { binary, bitcast, builtin, convert } from "./builtins.js";
import type { Module } from "./module.js";
import type { Tokens } from "./tokens.js";
import {
  array,
  call,
  coerce,
  layoutOf,
  matrix,
  safeName,
  unify,
  valueAt,
  vector,
  wholeNumber,
  zeroOf,
} from "./types.js";
import type { Scalar, Type, Value } from "./types.js";

const LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"].map((row) => row.split(" "));
/** An array's size is read from this level on, so that it ends at the closing bracket. */
const SUM_LEVEL = 8;
const SCALARS: Record<string, Scalar> = { f32: "float", i32: "int", u32: "uint", bool: "bool" };
const SAMPLER_PREFIXES: Record<string, string> = { float: "", int: "i", uint: "u" };
const SHAPES: Record<string, string> = { "2d": "2D", "2d_array": "2DArray", cube: "Cube" };

/** Null for a number that is malformed, or is a half float. */
function literal(token: string): Value | null {
  const [, digits, suffix] = /^(0x[\da-f]+|\d+)([iu]?)$/i.exec(token) ?? [];
  if (digits) return wholeNumber(Number(digits), suffix === "u" ? "uint" : suffix === "i" ? "int" : "abstract");
  const [isHex, whole, fraction, power = 0] = /^0x([\da-f]*)\.?([\da-f]*)(?:p([+-]?\d+)f?)?$/i.exec(token) ?? [];
  const value = isHex ? parseInt(whole + fraction, 16) * 2 ** (+power - 4 * fraction.length) : +token.replace(/f$/, "");
  return Number.isFinite(value) ? { code: value.toExponential(), type: vector("float") } : null;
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
    if (name === "texture_storage_2d") {
      const [format] = tokens.listUntil(">", () => tokens.next());
      return vector(format.endsWith("uint") ? "uint" : format.endsWith("sint") ? "int" : "float", 4);
    }
    const shape = SHAPES[name.replace("texture_", "")];
    if (name.startsWith("texture_") && !shape) tokens.fail(`nothing stands in for a ${name}`);
    if (name === "ptr" && tokens.next()) tokens.expect(",");
    let type = this.type();
    if (name === "array") {
      tokens.expect(",");
      type = array(
        type,
        this.expression(SUM_LEVEL).constant ?? tokens.fail("an array's size must be plain arithmetic"),
      );
    } else if (rows) {
      type = columns ? matrix(+columns, +rows) : vector(type.scalar!, +rows);
    } else if (name !== "ptr") {
      type = { glsl: `${SAMPLER_PREFIXES[type.scalar!]}sampler${shape}`, scalar: type.scalar };
    }
    tokens.expect(">");
    return type;
  }

  private unary(): Value {
    const { tokens } = this;
    // A pointer is the variable itself.
    if (tokens.accept("*")) return this.unary();
    if (tokens.accept("&")) {
      const target = this.unary();
      // The index would be worked out again at each use.
      return /\[(?!\d+u?\])/.test(target.code) ? tokens.fail("a pointer cannot have a variable index") : target;
    }
    if (!/^[-!~]$/.test(tokens.peek())) return this.postfix(this.primary());
    const operator = tokens.next();
    const value = this.unary();
    const { constant, type } = value;
    if (constant !== undefined) return wholeNumber(-constant - +(operator === "~"), type.scalar!);
    if (operator === "!" && value.type.rows! > 1) return call("not", [value], value.type);
    return { code: `(${operator}${value.code})`, type: value.type };
  }

  private postfix(value: Value): Value {
    const { tokens } = this;
    if (tokens.accept(".")) return this.postfix(member(value, tokens.next()));
    if (!tokens.accept("[")) return value;
    const [index] = tokens.listUntil("]", () => this.expression());
    if (value.load) return this.postfix(value.load(index));
    const { element, scalar, columns, rows } = value.type;
    const type = element ?? vector(scalar!, columns ? rows : 1);
    return this.postfix({ code: `${value.code}[${index.code}]`, type });
  }

  private primary(): Value {
    const { tokens, module } = this;
    const name = tokens.next();
    const list = (end: string): Value[] => tokens.listUntil(end, () => this.expression());
    if (name === "(") return list(")")[0];
    if (/^\.?\d/.test(name)) return literal(name) ?? tokens.fail(`GLSL has no number "${name}"`);
    if (name === "true" || name === "false") return { code: name, type: vector("bool") };
    const known = this.local(name) ?? module.value(name);
    if (known) return known;
    if (module.isFunction(name) && tokens.accept("(")) return module.call(name, list(")"));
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
    return builtin(name, values, module.helper) ?? tokens.fail(`there is no function "${name}" for these arguments`);
  }

  private construct(name: string, given: Type | null, values: Value[]): Value {
    const first = unify(values)[0]?.type;
    const type = given ?? (name === "array" ? array(first, values.length) : vector(first.scalar!, +name[3]));
    if (values.length === 0) return { code: zeroOf(type), type };
    if (values.length === 1 && type.rows && !type.columns) return convert(values[0], type);
    const fields = [...(type.fields?.values() ?? [])];
    const parts = values.map((value, i) => coerce(value, (fields[i] ?? type.element ?? type).scalar));
    return call(type.glsl, parts, type);
  }
}
