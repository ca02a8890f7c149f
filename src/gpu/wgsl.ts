// Generates the WGSL declarations that TypeScript also needs, so that each is written down once.

function upperSnake(name: string): string {
  return name.replace(/([a-z\d])([A-Z])/g, "$1_$2").toUpperCase();
}

/** One `u32` constant for each entry of a record or an enum. */
export function declareConstants(prefix: string, values: object): string {
  return Object.entries(values)
    .filter(([, value]) => typeof value === "number")
    .map(([name, value]) => `const ${prefix}${upperSnake(name)}: u32 = ${value >>> 0}u;\n`)
    .join("");
}

/** A struct of `u32` fields that the host writes and a kernel reads from the `plan` array. */
export class PlanRecord<Field extends string> {
  readonly words: number;

  constructor(
    private readonly name: string,
    private readonly fields: readonly Field[],
  ) {
    this.words = fields.length;
  }

  /** Declares the struct, its size and `load<Name>(word)`. */
  get code(): string {
    const { name, fields } = this;
    return `struct ${name} { ${fields.map((field) => `${field}: u32`).join(", ")} }
const ${upperSnake(name)}_WORDS = ${this.words}u;
fn load${name}(at: u32) -> ${name} { return ${name}(${fields.map((_, i) => `plan[at + ${i}u]`).join(", ")}); }\n`;
  }

  /** Returns the word at which the record starts. */
  append(plan: number[], values: Readonly<Record<Field, number>>): number {
    for (const field of this.fields) plan.push(values[field]);
    return plan.length - this.words;
  }
}

/**
 * Functions that treat the bindings `<name>0`, `<name>1`... as one array: `<name>Load`, and `<name>Store` if writable.
 * With one page they cost nothing.
 */
export function declarePagedAccess(
  name: string,
  element: string,
  pageCount: number,
  elementsPerPage: number,
  writable: boolean,
): string {
  const choose = (first: number, count: number, access: (element: string) => string): string => {
    if (count === 1) return access(`${name}${first}[index${first ? ` - ${first * elementsPerPage}u` : ""}]`);
    const half = count >> 1;
    const [low, high] = [choose(first, half, access), choose(first + half, count - half, access)];
    return `if (index < ${(first + half) * elementsPerPage}u) { ${low} } else { ${high} }`;
  };
  const load = `fn ${name}Load(index: u32) -> ${element} { ${choose(0, pageCount, (at) => `return ${at};`)} }\n`;
  const store = `fn ${name}Store(index: u32, value: ${element}) { ${choose(0, pageCount, (at) => `${at} = value;`)} }\n`;
  return writable ? load + store : load;
}
