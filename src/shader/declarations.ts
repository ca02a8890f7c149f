// Generates the WGSL declarations that TypeScript also needs, so that each is written down once.
import { wgsl, type Binding, type ShaderModule } from "./module.js";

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

/** A binding that the host, and not a .wgsl file, declares. */
export function bufferBinding(name: string, type: string, access: "read" | "read_write" | "uniform"): Binding {
  const layout = ({ read: "read-only-storage", read_write: "storage", uniform: "uniform" } as const)[access];
  const space = access === "uniform" ? access : `storage, ${access}`;
  return { name, declaration: `var<${space}> ${name}: ${type};`, layout: { buffer: { type: layout } } };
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

  /** Appends `count` records, from `first` on, whose fields grow by `steps`. It is many times quicker than one by one. */
  appendRun(
    plan: number[],
    count: number,
    first: Readonly<Record<Field, number>>,
    steps: Partial<Record<Field, number>>,
  ): void {
    if (count > 0) this.append(plan, first);
    if (count > 1)
      extendRun(
        plan,
        count - 1,
        this.fields.map((field) => steps[field] ?? 0),
      );
  }
}

function extendRun(plan: number[], count: number, steps: readonly number[]): void {
  const words = steps.length;
  for (let i = 0; i < count * words; i++) plan.push(plan[plan.length - words] + steps[i % words]);
}

/** Bindings `<name>0`, `<name>1`... that a shader treats as one array. */
export interface Pages {
  name: string;
  element: string;
  count: number;
  elementsPerPage: number;
}

function forEachPage({ name, count, elementsPerPage }: Pages, line: (page: string, start: string) => string): string {
  return Array.from({ length: count }, (_, page) => line(name + page, `${page * elementsPerPage}u`)).join("\n  ");
}

/**
 * Declares `<name>Load(index)`. It reads every page and selects: with a branch at each of hundreds of inlined loads,
 * some shader compilers never finish.
 */
function declareLoad(pages: Pages): string {
  const { name, element, count, elementsPerPage } = pages;
  const select = (page: string, start: string): string => {
    const isHere = `index - ${start} < ${elementsPerPage}u`;
    return `value = select(value, ${page}[select(0u, index - ${start}, ${isHere})], ${isHere});`;
  };
  const body = count === 1 ? `let value = ${name}0[index];` : `var value: ${element};\n  ${forEachPage(pages, select)}`;
  return `fn ${name}Load(index: u32) -> ${element} {\n  ${body}\n  return value;\n}\n`;
}

/** Declares `<name>Store(index, value)`. */
function declareStore(pages: Pages): string {
  const { name, element, count, elementsPerPage } = pages;
  const store = (page: string, start: string): string =>
    `if (index - ${start} < ${elementsPerPage}u) { ${page}[index - ${start}] = value; }`;
  const body = count === 1 ? `${name}0[index] = value;` : forEachPage(pages, store);
  return `fn ${name}Store(index: u32, value: ${element}) {\n  ${body}\n}\n`;
}

/** Declares `<name>Gather<size>(base, offset...)` for inner loops: offsets are below `size`, and one branch finds the page. */
export function declareGather(pages: Pages, size: number): string {
  const { name, element, count, elementsPerPage } = pages;
  const offsets = Array.from({ length: size }, (_, i) => `offset${i}`);
  const result = (load: (offset: string) => string): string => `return array(${offsets.map(load).join(", ")});`;
  const inPage = (page: string, start: string): string =>
    `if (base - ${start} <= ${elementsPerPage - size}u) { ${result((offset) => `${page}[base - ${start} + ${offset}]`)} }`;
  return `fn ${name}Gather${size}(base: u32, ${offsets.join(": u32, ")}: u32) -> array<${element}, ${size}> {
  ${count === 1 ? "" : forEachPage(pages, inPage)}
  ${result((offset) => `${name}Load(base + ${offset})`)}\n}\n`;
}

/** The pages' bindings, with `<name>Load` and, if they can be written, `<name>Store`. */
export function pagesModule(pages: Pages, access: "read" | "read_write"): ShaderModule {
  const { name, element, count } = pages;
  const bindings = Array.from({ length: count }, (_, page) => bufferBinding(name + page, `array<${element}>`, access));
  return wgsl(declareLoad(pages) + (access === "read" ? "" : declareStore(pages)), bindings);
}
