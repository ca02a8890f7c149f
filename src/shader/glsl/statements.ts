import { binary } from "./builtins.js";
import { Expressions } from "./expressions.js";
import { coerce, concrete, safeName, VOID, zeroOf, type Type, type Value } from "./types.js";

export interface Parameter {
  readonly name: string;
  readonly type: Type;
  readonly isPointer: boolean;
}

/** Translates a function, or what follows the name of a variable. */
export class Statements extends Expressions {
  result: Type = VOID;
  private readonly pointers = new Set<string>();

  /** Reads a function up to its body. */
  signature(): Parameter[] {
    const { tokens } = this;
    while (tokens.next() !== "(");
    const parameters = tokens.listUntil(")", () => {
      const name = tokens.next();
      tokens.expect(":");
      return { name, isPointer: tokens.peek() === "ptr", type: this.type() };
    });
    for (const { name, isPointer } of parameters) if (isPointer) this.pointers.add(name);
    if (tokens.accept("->")) this.result = this.type();
    return parameters;
  }

  /** `[: type] [= value]`. Arrays are left to WebGL, which zeroes them where they are declared. */
  initializer(): Value {
    const type = this.tokens.accept(":") ? this.type() : null;
    if (this.tokens.accept("=")) return coerce(this.expression(), type?.scalar);
    return { code: type!.element || !(type!.rows || type!.fields) ? "" : zeroOf(type!), type: type! };
  }

  block(known: Iterable<[string, Value]> = []): string {
    const lines: string[] = [];
    this.tokens.expect("{");
    this.scopes.push(new Map(known));
    while (!this.tokens.accept("}")) lines.push(this.statement());
    this.scopes.pop();
    return `{\n${lines.join("\n")}\n}`;
  }

  private statement(): string {
    const { tokens } = this;
    if (tokens.peek() === "{") return this.block();
    if (tokens.accept("loop")) return `while (true) ${this.block()}`;
    if (tokens.accept("while")) return `while (${this.expression().code}) ${this.block()}`;
    if (tokens.accept("if")) {
      const code = `if (${this.expression().code}) ${this.block()}`;
      return tokens.accept("else") ? `${code} else ${this.statement()}` : code;
    }
    if (!tokens.accept("for")) return `${this.simpleUntil(";")};`;
    tokens.expect("(");
    this.scopes.push(new Map());
    const code = `for (${this.simpleUntil(";")}; ${this.simpleUntil(";")}; ${this.simpleUntil(")")}) ${this.block()}`;
    this.scopes.pop();
    return code;
  }

  private simpleUntil(end: string): string {
    const code = this.tokens.peek() === end ? "" : this.simple();
    this.tokens.expect(end);
    return code;
  }

  private simple(): string {
    const { tokens, module } = this;
    const first = tokens.peek();
    if (first === "break" || first === "continue") return tokens.next();
    if (tokens.accept("return")) {
      return this.result === VOID ? "return" : `return ${coerce(this.expression(), this.result.scalar).code}`;
    }
    if (tokens.accept("let") || tokens.accept("var")) return this.declare(tokens.next());
    if (tokens.accept("const")) {
      // It stays abstract, and can size an array.
      this.scopes.at(-1)!.set(tokens.next(), this.initializer());
      return "";
    }
    const target = this.expression();
    if (tokens.peek() === "++" || tokens.peek() === "--") return target.code + tokens.next();
    if (!tokens.peek().endsWith("=")) return target.code;
    const operator = tokens.next().slice(0, -1);
    if (operator && module.hasCall(target.code)) tokens.fail("the left side would be worked out twice");
    const value = this.expression();
    const result = operator ? binary(target, operator, value, module.helper) : coerce(value, target.type.scalar);
    return `${target.code} = ${result.code}`;
  }

  /** A variable that is pointed at becomes a global: an `inout` parameter would be copied at each call. */
  private declare(name: string): string {
    const { tokens } = this;
    const { list } = tokens;
    if (name === "<") tokens.fail("a local variable takes no address space");
    const isPointer =
      tokens.peek(1) === "&" ||
      tokens.peek(1) === "ptr" ||
      (this.pointers.has(tokens.peek(1)) && tokens.peek(2) === ";");
    if (isPointer) tokens.fail("only a parameter can be a pointer");
    const value = this.initializer();
    const type = concrete(value.type);
    const isPointedAt = list.some((token, i) => token === name && list[i - 1] === "&" && /[(,]/.test(list[i - 2]));
    const code = isPointedAt ? this.module.addGlobal(name, type) : safeName(name);
    this.scopes.at(-1)!.set(name, { code, type });
    if (isPointedAt && name === "stack" && !value.code) return "";
    if (isPointedAt) return `${code} = ${value.code || zeroOf(type)}`;
    return `${type.glsl} ${code}${value.code && ` = ${value.code}`}`;
  }
}
