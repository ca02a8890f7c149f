// A webpack loader that makes a page of the playground's site from a page of the manual.
import { basename } from "node:path";
import MarkdownIt from "markdown-it";

const markdown = new MarkdownIt({ html: true });

// Headings get the ids that GitHub gives them, which the manual's links use.
markdown.renderer.rules.heading_open = (tokens, index) => {
  const id = tokens[index + 1].content
    .toLowerCase()
    .replace(/[^\w\- ]/g, "")
    .replaceAll(" ", "-");
  return `<${tokens[index].tag} id="${id}">`;
};

export default function manualLoader(text) {
  // The site has all pages in one folder, with the images below it.
  const body = markdown
    .render(text)
    .replace(/href="([^":#]+)\.md\b/g, (_, path) => `href="${basename(path)}.html`)
    .replaceAll('src="docs/', 'src="');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${markdown.utils.escapeHtml(/^# (.*)/m.exec(text)?.[1] ?? "Manual")}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="../style.css">
<body class="manual">
<nav><a href="../index.html">Playground</a><a href="README.html#manual">Manual</a></nav>
${body}`;
}
