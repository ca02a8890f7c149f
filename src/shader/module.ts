// Shaders are graphs of modules. The build turns each .wgsl file into one; `wgsl` makes one from generated code.
import type { RecordLayout } from "./records.js";

/** A resource that a shader reads or writes. Hosts bind it by name. */
export interface Binding {
  readonly name: string;
  /** Without `@group` and `@binding`. */
  readonly declaration: string;
  readonly layout: Omit<GPUBindGroupLayoutEntry, "binding" | "visibility">;
  /** Of a uniform that is a struct. */
  readonly record?: RecordLayout;
}

/** WGSL, with the declarations of its bindings kept apart. */
export interface Shader {
  readonly code: string;
  readonly bindings: readonly Binding[];
}

export interface ShaderModule extends Shader {
  readonly imports: readonly ShaderModule[];
  /** Its structs that the host writes, by name. */
  readonly records?: Readonly<Record<string, RecordLayout>>;
}

export function wgsl(code: string, bindings: readonly Binding[] = []): ShaderModule {
  return { code, bindings, imports: [] };
}

/** The modules and all that they import, each once. Together they must define every `extern` name. */
export function link(...modules: readonly ShaderModule[]): Shader {
  const linked = new Set<ShaderModule>();
  const visit = (module: ShaderModule): void => {
    if (linked.has(module)) return;
    module.imports.forEach(visit);
    linked.add(module);
  };
  modules.forEach(visit);
  return {
    code: [...linked].map(({ code }) => code).join("\n"),
    bindings: [...linked].flatMap(({ bindings }) => bindings),
  };
}

/** The whole text of a shader. Without `group` its bindings have no attributes, for a host that assigns them. */
export function sourceOf({ code, bindings }: Shader, group?: number, firstBinding: number = 0): string {
  const declare = ({ declaration }: Binding, i: number): string =>
    `${group === undefined ? "" : `@group(${group}) @binding(${firstBinding + i}) `}${declaration}\n`;
  return `${bindings.map(declare).join("")}${code}\n`;
}

export function layoutEntries({ bindings }: Shader, visibility: number, first: number = 0): GPUBindGroupLayoutEntry[] {
  return bindings.map(({ layout }, i) => ({ binding: first + i, visibility, ...layout }));
}
