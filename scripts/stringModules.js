// The imports that are not JavaScript, for every tool that reads the source:
//   "./x.wgsl"        a shader module
//   "./x.wgsl?raw"    the file's text
//   "./x.ts?bundle"   that entry and all it imports, as the text of one classic script
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { build } from "esbuild";
import { inlineWatlas } from "./inlineWatlas.js";
import { compileShaderModule } from "./shaderModules.js";

export const STRING_MODULE = /\.wgsl(\?raw)?$|\?bundle$/;

const exportText = (text) => `export default ${JSON.stringify(text)};\n`;

/** The JavaScript for an absolute `request`, and the files it was made from. */
export async function loadStringModule(request, shaderExtension) {
  const [path, query] = request.split("?");
  if (query !== "bundle") {
    const text = await readFile(path, "utf8");
    return { code: query ? exportText(text) : compileShaderModule(text, shaderExtension), files: [path] };
  }
  const { text, files } = await bundleScript(path);
  return { code: exportText(text), files };
}

/** An entry and all it imports as one classic script, and the files it was made from. */
export async function bundleScript(entry) {
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    format: "iife",
    target: "es2022",
    external: ["node:*"],
    write: false,
    metafile: true,
    plugins: [esbuildStringModules, inlineWatlas],
  });
  const files = Object.keys(metafile.inputs).filter((input) => !input.startsWith("string:"));
  return { text: outputFiles[0].text, files: files.map((file) => resolve(file)) };
}

export const esbuildStringModules = {
  name: "string-modules",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: STRING_MODULE }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path),
      namespace: "string",
    }));
    onLoad({ filter: /./, namespace: "string" }, async ({ path }) => ({
      contents: (await loadStringModule(path)).code,
      resolveDir: dirname(path),
    }));
  },
};

export const viteStringModules = {
  name: "string-modules",
  enforce: "pre",
  async load(id) {
    if (!STRING_MODULE.test(id)) return null;
    const { code, files } = await loadStringModule(id);
    for (const file of files) this.addWatchFile(file);
    return code;
  },
};

/** The webpack loader. */
export default async function stringModuleLoader() {
  const { code, files } = await loadStringModule(this.resource);
  for (const file of files) this.addDependency(file);
  return code;
}
