import hljs from "highlight.js/lib/core";
import rust from "highlight.js/lib/languages/rust";
import typescript from "highlight.js/lib/languages/typescript";
import { element } from "./page.js";

hljs.registerLanguage("ts", typescript);
// The library has no WGSL, whose syntax is close to Rust's.
hljs.registerLanguage("wgsl", rust);

/** Shows a file of the demos folder, and then those beside it that it imports. */
export async function showSourceAsync(file: string): Promise<void> {
  const { default: text } = (await import(`../demos/${file}?source`)) as { default: string };
  const heading = Object.assign(document.createElement("h2"), { textContent: `playground/demos/${file}` });
  const code = Object.assign(document.createElement("pre"), { textContent: text });
  code.className = `language-${file.split(".").at(-1)}`;
  hljs.highlightElement(code);
  element("files").append(heading, code);
  for (const [, name] of text.matchAll(/ from "\.\/(.+)"/g)) await showSourceAsync(name.replace(/\.js$/, ".ts"));
}
