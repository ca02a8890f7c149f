const TOKEN =
  /0x[\da-f.]+(?:p[+-]?\d+)?\w*|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?\w*|\w+|<<=|>>=|->|&&|\|\||\+\+|--|<<|>>|[-+*/%&|^<>=!]=|\S/gi;
/** Comments, and the attributes that do not move a field. */
const IGNORED = /\/\/.*|\/\*[^]*?\*\/|@(?!size\b|align\b)\w+(?:\s*\((?:[^()]|\([^()]*\))*\))?/g;

/** The tokens of one declaration, and a place among them. */
export class Tokens {
  private at: number = 0;

  constructor(readonly list: string[]) {}

  peek(ahead: number = 0): string {
    return this.list[this.at + ahead] ?? "";
  }

  next(): string {
    return this.list[this.at++] ?? this.fail("it ends too soon");
  }

  accept(token: string): boolean {
    if (token === ">" && this.peek() === ">>") this.list.splice(this.at, 1, ">", ">");
    const isThere = this.peek() === token;
    this.at += +isThere;
    return isThere;
  }

  expect(token: string): void {
    if (!this.accept(token)) this.fail(`expected "${token}"`);
  }

  /** Reads items up to and including `end`, with commas between them. */
  listUntil<T>(end: string, read: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(end)) {
      items.push(read());
      if (this.accept(",")) continue;
      this.expect(end);
      break;
    }
    return items;
  }

  fail(reason: string): never {
    const near = this.list.slice(Math.max(0, this.at - 8), this.at + 4).join(" ");
    throw new Error(`No GLSL for a shader: ${reason}, near "${near}"`);
  }
}

export function tokenize(source: string): string[] {
  return source.replace(IGNORED, " ").match(TOKEN) ?? [];
}

/** A module's declarations by name. */
export function splitDeclarations(source: string): Map<string, string[]> {
  const declarations = new Map<string, string[]>();
  let list: string[] = [];
  let depth = 0;
  for (const token of tokenize(source)) {
    list.push(token);
    depth += +(token === "{") - +(token === "}");
    if (depth > 0 || (token !== ";" && token !== "}")) continue;
    const name = list[list[1] === "<" ? list.indexOf(">") + 1 : 1];
    if (declarations.has(name)) new Tokens(list).fail(`"${name}" is declared twice`);
    declarations.set(name, list);
    list = [];
  }
  return declarations;
}
