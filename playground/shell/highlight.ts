import hljs from "highlight.js/lib/core";
import typescript from "highlight.js/lib/languages/typescript";

hljs.registerLanguage("ts", typescript);

/** Fills an element with TypeScript, in colour. */
export function showCode(listing: HTMLElement, code: string): void {
  Object.assign(listing, { textContent: code, className: "language-ts" });
  hljs.highlightElement(listing);
}
