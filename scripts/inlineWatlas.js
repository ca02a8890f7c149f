// watlas fetches its WebAssembly from beside its script, and has no option to be given it. A worker that starts from
// text has no such place, so this esbuild plugin puts the bytes into the script.
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";

export const inlineWatlas = {
  name: "inline-watlas",
  setup({ onLoad }) {
    onLoad({ filter: /[\\/]watlas\.js$/ }, async ({ path }) => {
      const wasm = await readFile(join(dirname(path), "watlas.wasm"), "base64");
      const licence = await readFile(join(dirname(path), "../LICENSE"), "utf8");
      let contents = await readFile(path, "utf8");
      for (const [from, to] of [
        ["var wasmBinary;", `var wasmBinary=Uint8Array.from(atob("${wasm}"),c=>c.charCodeAt(0));`],
        ["function getBinarySync(file){", "function getBinarySync(file){return wasmBinary;"],
        ['await import("module")', "{createRequire:()=>process.getBuiltinModule}"],
        ["import.meta.url", '"inline:/"'],
      ]) {
        if (!contents.includes(from)) throw new Error(`watlas has changed: it no longer has ${from}`);
        contents = contents.replaceAll(from, to);
      }
      return { contents: `/*! Includes watlas, a build of xatlas by Jonathan Young (MIT).\n${licence}*/\n${contents}` };
    });
  },
};
