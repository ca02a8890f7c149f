import hljs from "highlight.js/lib/core";
import rust from "highlight.js/lib/languages/rust";
import typescript from "highlight.js/lib/languages/typescript";
import { element } from "./page.js";

hljs.registerLanguage("ts", typescript);
// The library has no WGSL, whose syntax is close to Rust's.
hljs.registerLanguage("wgsl", rust);

function listing(text: string, language: string): HTMLElement {
  const code = Object.assign(document.createElement("pre"), { textContent: text, className: `language-${language}` });
  hljs.highlightElement(code);
  return code;
}

/** Shows a file of the demos folder, and then those beside it that it imports. */
export async function showSourceAsync(file: string): Promise<void> {
  const { default: text } = (await import(`../demos/${file}?source`)) as { default: string };
  const heading = Object.assign(document.createElement("h2"), { textContent: `playground/demos/${file}` });
  const language = file.split(".").at(-1)!;
  const imports = /^(?:import [^;]*;\n)*/.exec(text)![0];
  const folded = document.createElement("details");
  folded.append(
    Object.assign(document.createElement("summary"), { textContent: "Imports" }),
    listing(imports, language),
  );
  folded.hidden = !imports;
  element("files").append(heading, folded, listing(text.slice(imports.length).trim(), language));
  for (const [, name] of text.matchAll(/ from "\.\/(.+)"/g)) await showSourceAsync(name.replace(/\.js$/, ".ts"));
}
