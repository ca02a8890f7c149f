// The source's two imports that are not JavaScript, for every tool that reads it:
//   "./x.wgsl"        the file's text
//   "./x.ts?bundle"   that entry and all it imports, as the text of one classic script
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { build } from "esbuild";

export const STRING_MODULE = /\.wgsl$|\?bundle$/;

const exportText = (text) => `export default ${JSON.stringify(text)};\n`;

/** The JavaScript for an absolute `request`, and the files it was made from. */
export async function loadStringModule(request) {
  if (request.endsWith(".wgsl")) return { code: exportText(await readFile(request, "utf8")), files: [request] };
  const { text, files } = await bundleScript(request.replace(/\?bundle$/, ""));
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
    plugins: [esbuildStringModules],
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
