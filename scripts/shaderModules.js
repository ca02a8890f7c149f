// Turns a .wgsl file into a `ShaderModule` (src/shader/module.ts). docs/development.md describes the additions to WGSL.
import { WgslReflect } from "wgsl_reflect/wgsl_reflect.module.js";

const IMPORT = /^import (?:\{ (.+) \} from )?"(.+)";/;
const RECORD = /^@record\((\w+)\)\s*/;

const isResource = (declaration) => /^var\b(?!<(private|workgroup|extern))/.test(declaration);

/** Each starts in the first column, and its attributes may be on the line above. */
export function splitDeclarations(text) {
  const code = text.replace(/ *\/\/.*/g, "").replace(/\n\s*\n/g, "\n");
  return code.split(/(?<!^@.*[^;}])\n(?=[^\s})])/m).map((declaration) => declaration.trim());
}

const scalarOf = (type) => (type.format ? scalarOf(type.format) : (/([fiu])(32)?$/.exec(type.name)?.[1] ?? "f"));

function recordLayout({ size, members }) {
  const fields = members.map(({ name, offset, type }) => {
    const part = type.isArray ? type.format : type;
    return [
      name,
      { offset: offset / 4, type: part.isStruct ? recordLayout(part) : scalarOf(part) === "f" ? "float" : "integer" },
    ];
  });
  return { words: size / 4, fields: Object.fromEntries(fields) };
}

/** A texture is filtered only if its file declares a sampler. */
function bindingLayout(variable, reflection) {
  const { type, access } = variable;
  if (reflection.uniforms.includes(variable)) return { buffer: {} };
  if (type.name === "sampler") return { sampler: {} };
  if (!type.name.startsWith("texture_"))
    return { buffer: { type: access === "read" ? "read-only-storage" : "storage" } };
  const viewDimension = type.name.replace(/^texture_(storage_)?/, "").replace("_", "-");
  if (type.name.includes("storage")) return { storageTexture: { format: type.format.name, viewDimension } };
  const float = reflection.samplers.length > 0 ? "float" : "unfilterable-float";
  return { texture: { sampleType: { u: "uint", i: "sint", f: float }[scalarOf(type)], viewDimension } };
}

/** The WGSL of a value that starts at a byte of a record, whose quads are `quad0`, `quad1`... */
function readValue(type, offset) {
  if (type.isStruct) {
    return `${type.name}(${type.members.map((field) => readValue(field.type, offset + field.offset)).join(", ")})`;
  }
  const [, columns, rows = 1] = /^(?:vec|mat(\d)x)(\d)/.exec(type.name) ?? [];
  if (type.isArray || columns) {
    const [count, part] = columns ? [+columns, { name: `vec${rows}f` }] : [type.count, type.format];
    const parts = Array.from({ length: count }, (_, i) => readValue(part, offset + (i * type.size) / count));
    return `${type.name}(${parts.join(", ")})`;
  }
  const words = `quad${offset >> 4}.${"xyzw".substr((offset / 4) & 3, rows)}`;
  const scalar = scalarOf(type);
  return scalar === "u" ? words : `bitcast<${rows > 1 ? `vec${rows}${scalar}` : `${scalar}32`}>(${words})`;
}

/** The JavaScript of the module. `extension` is added to the paths of other .wgsl files. */
export function compileShaderModule(text, extension = "") {
  const declarations = splitDeclarations(text).filter((one) => !one.startsWith("extern "));
  const lines = [];
  const imports = declarations.flatMap((declaration, i) => {
    const [, names, path] = IMPORT.exec(declaration) ?? [];
    if (path) lines.push(names ? declaration : `import module${i} from "${path}${extension}";`);
    return path ? (names ?? `module${i}`) : [];
  });
  const marked = declarations.filter((one) => RECORD.test(one));
  const own = declarations.filter((one) => !IMPORT.test(one)).map((one) => one.replace(RECORD, ""));
  const resources = own.filter(isResource);
  // The library is shown no functions, since it cannot parse all of WGSL.
  const reflection = new WgslReflect(
    [
      ...own.filter((one) => /^(struct|alias) /.test(one)),
      ...resources.map((one, i) => `@group(0) @binding(${i}) ${one}`),
    ].join("\n"),
  );
  const records = {};
  const bindings = (reflection.getBindGroups()[0] ?? []).map((variable, i) => {
    const { name, type } = variable;
    const isRecord = type.isStruct && reflection.uniforms.includes(variable);
    const record = isRecord ? (records[type.name] = recordLayout(type)) : undefined;
    return { name, declaration: resources[i], layout: bindingLayout(variable, reflection), record };
  });
  const loaders = marked.map((declaration) => {
    const struct = reflection.getStructInfo(/struct (\w+)/.exec(declaration)[1]);
    records[struct.name] = recordLayout(struct);
    const [, array] = RECORD.exec(declaration);
    const loads = Array.from({ length: Math.ceil(struct.size / 16) }, (_, i) => `let quad${i} = ${array}[at + ${i}u];`);
    return `fn load${struct.name}(at: u32) -> ${struct.name} { ${loads.join(" ")} return ${readValue(struct, 0)}; }`;
  });
  const code = [...own.filter((one) => !isResource(one)), ...loaders].join("\n");
  const fields = JSON.stringify({ code, bindings, records }).slice(1, -1);
  return `${lines.join("\n")}\nexport default { imports: [${imports.join(", ")}], ${fields} };\n`;
}
