// Turns the WGSL of the effects into GLSL ES 3.00, so that no shader is written twice. It knows the part of WGSL that
// they use, and throws at any other.
// - A read-only storage array of `vec4u` becomes a texture with rows of `ROW_QUADS` texels.
// - A storage texture becomes the fragment's output, so `textureStore` writes the fragment's own texel.
// - A local array called `stack` is not cleared.
// Shaders for WebGL2 alone may use two additions: `var<extern>` is a variable of the GLSL around this code, and
// `bitcast` also converts between structs and arrays of quads.
import type { Helper } from "./builtins.js";
import { Statements } from "./statements.js";
import { splitDeclarations, tokenize, Tokens } from "./tokens.js";
import { call, coerce, concrete, layoutOf, safeName, valueAt, vector, zeroOf, type Type, type Value } from "./types.js";

/** The least width that WebGL2 promises. */
export const ROW_QUADS = 2048;

/** A WGSL module, of which only what is asked for is translated, each part after those that it needs. */
export class Module {
  /** The uniforms in use, each with the type of its quads, and the textures. Names that start with "rt" are kept. */
  readonly uniforms = new Map<string, Value>();
  readonly samplers = new Map<string, Value>();
  /** The storage textures in use, which become the fragment's outputs, by location. */
  readonly outputs = new Map<string, Value>();
  private readonly declarations: Map<string, string[]>;
  private readonly lines = new Set<string>();
  private readonly types = new Map<string, Type>();
  private readonly values = new Map<string, Value>();
  private readonly functions = new Map<string, string>();

  /**
   * @param prefix Keeps the names of two modules in one shader apart.
   * @param keepsNames Leaves functions and private variables their own names, for other code to use.
   */
  constructor(
    source: string,
    private readonly prefix: string = "rt_",
    private readonly keepsNames: boolean = false,
  ) {
    this.declarations = splitDeclarations(source);
  }

  /** All that has been asked for so far. */
  get glsl(): string {
    return [...this.lines].join("\n");
  }

  readonly helper: Helper = (name, values, type, result) => {
    const parameters = values.map((value, i) => `${value.type.glsl} ${"abc"[i]}`);
    this.lines.add(`${type.glsl} ${this.prefix}${name}(${parameters}) {\nreturn ${result};\n}`);
    return call(this.prefix + name, values, type);
  };

  /** Translates every function and variable of a part of the source, and returns the GLSL that this adds. */
  translate(part: string): string {
    const known = this.lines.size;
    for (const name of splitDeclarations(part).keys()) {
      if (this.isFunction(name)) this.call(name, []);
      else this.value(name);
    }
    return [...this.lines].slice(known).join("\n");
  }

  /** For an expression or a block that is not in the module, but may use it. */
  read(text: string): Statements {
    return new Statements(this, new Tokens(tokenize(text)));
  }

  isFunction(name: string): boolean {
    return this.declarations.get(name)?.[0] === "fn";
  }

  /** Whether some GLSL calls one of the module's functions. */
  hasCall(code: string): boolean {
    return [...this.functions.values()].some((name) => code.includes(`${name}(`));
  }

  addGlobal(name: string, type: Type): string {
    const code = `${this.prefix}${name}_${this.lines.size}`;
    this.lines.add(`${type.glsl} ${code};`);
    return code;
  }

  /** Null unless it is a struct or an alias. */
  type(name: string): Type | null {
    const reader = this.types.has(name) ? null : this.open(name, /^(struct|alias)$/);
    if (reader) this.types.set(name, this.readType(name, reader));
    return this.types.get(name) ?? null;
  }

  /** Null unless it is a constant or a variable. */
  value(name: string): Value | null {
    const reader = this.values.has(name) ? null : this.open(name, /^(const|var)$/);
    if (reader) this.values.set(name, this.readValue(name, reader));
    return this.values.get(name) ?? null;
  }

  /** A function is translated once for each set of variables that it gets pointers to. Missing arguments are zero. */
  call(name: string, given: readonly Value[]): Value {
    const reader = this.open(name, /^fn$/) ?? new Tokens([name]).fail("there is no such function");
    const parameters = reader.signature();
    const values = parameters.map(({ type }, i) => coerce(given[i] ?? { code: zeroOf(type), type }, type.scalar));
    const isPassed = (_: unknown, i: number): boolean => !parameters[i].isPointer;
    const key = `${name} ${values.filter((value, i) => !isPassed(value, i)).map(({ code }) => code)}`;
    if (!this.functions.has(key)) {
      const glsl = this.keepsNames ? name : `${this.prefix}${name}_${this.functions.size}`;
      this.functions.set(key, glsl);
      const head = parameters.filter(isPassed).map(({ name, type }) => `${type.glsl} ${safeName(name)}`);
      const body = reader.block(
        parameters.map(({ name, type, isPointer }, i) => [
          name,
          isPointer ? values[i] : { code: safeName(name), type },
        ]),
      );
      this.lines.add(`${reader.result.glsl} ${glsl}(${head.join(", ")}) ${body}`);
    }
    return call(this.functions.get(key)!, values.filter(isPassed), reader.result);
  }

  private open(name: string, keywords: RegExp): Statements | null {
    const list = this.declarations.get(name);
    return list && keywords.test(list[0]) ? new Statements(this, new Tokens(list)) : null;
  }

  private readType(name: string, reader: Statements): Type {
    const { tokens } = reader;
    while (!/[={]/.test(tokens.next()));
    if (tokens.list[0] === "alias") return reader.type();
    const fields = tokens.listUntil("}", (): [string, Type] => {
      if (tokens.peek() === "@") tokens.fail("a field cannot have @size or @align");
      return [tokens.next(), reader.initializer().type];
    });
    const members = fields.map(([field, type]) => `${type.glsl} ${safeName(field)};\n`);
    this.lines.add(`struct ${this.prefix}${name} {\n${members.join("")}};`);
    return { glsl: this.prefix + name, fields: new Map(fields) };
  }

  private readValue(name: string, reader: Statements): Value {
    const { tokens } = reader;
    const isConstant = tokens.next() === "const";
    const [space] = tokens.accept("<") ? tokens.listUntil(">", () => tokens.next()) : [];
    if (space === "workgroup") tokens.fail(`nothing stands in for "${name}"`);
    tokens.next();
    if (space === "storage") return this.declareQuads(name, tokens);
    const value = reader.initializer();
    tokens.expect(";");
    if (isConstant) return value;
    const type = concrete(value.type);
    if (space === "private") {
      const code = this.keepsNames ? name : this.prefix + name;
      this.lines.add(`${type.glsl} ${code}${value.code && ` = ${value.code}`};`);
      return { code, type };
    }
    if (space === "extern" || !type.glsl) return { code: name, type };
    const binding = { code: name.startsWith("rt") ? name : this.prefix + name, type };
    if (space === "uniform") return this.declareUniform(name, binding);
    const qualifier = type.rows ? `layout(location = ${this.outputs.size}) out` : "uniform";
    this.lines.add(`${qualifier} highp ${type.glsl} ${binding.code};`);
    (type.rows ? this.outputs : this.samplers).set(name, binding);
    return binding;
  }

  private declareQuads(name: string, tokens: Tokens): Value {
    if (!tokens.list.join("").endsWith(`read>${name}:array<vec4u>;`)) tokens.fail(`nothing stands in for "${name}"`);
    const code = name.startsWith("rt") ? name : this.prefix + name;
    const texel = `texelFetch(${code}, ivec2(a & ${ROW_QUADS - 1}u, a >> ${Math.log2(ROW_QUADS)}), 0)`;
    const load = (index: Value): Value => this.helper(`${name}At`, [coerce(index, "uint")], vector("uint", 4), texel);
    const binding = { code, type: { glsl: "usampler2D" }, load };
    this.lines.add(`uniform highp usampler2D ${code};`);
    this.samplers.set(name, binding);
    return binding;
  }

  /** A struct is an array of quads that holds the bytes of WebGPU's buffer. */
  private declareUniform(name: string, { code, type }: Value): Value {
    const quad = type.fields ? vector("uint", 4) : (type.element ?? type);
    this.uniforms.set(name, { code, type: quad });
    this.lines.add(`uniform ${quad.glsl} ${code}${type.rows ? "" : `[${Math.ceil(layoutOf(type).size / 4)}]`};`);
    return type.fields ? valueAt(type, { array: code, word: 0 }) : { code, type };
  }
}
