import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse, resolve } from "node:path";
import config from "../../webpack.config.js";
import { runWebpack } from "./bundle.js";

const PAGES = "test/browser/pages";

/** Builds the playground once for all browser tests, as it is published. Each `pages/x.ts` joins it as `x.html`. */
export default async function buildSite({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), "playground-"));
  const pages = readdirSync(PAGES).map((file) => [parse(file).name, resolve(PAGES, file)]);
  const withSetUp = ([name, file]) => [name, [resolve("test/support/fixedShare.ts"), file].flat()];
  const entry = Object.fromEntries([["main", config.entry], ...pages].map(withSetUp));
  await runWebpack({ ...config, entry, output: { ...config.output, path: folder } });
  for (const [name] of pages) {
    writeFileSync(join(folder, `${name}.html`), `<link rel="icon" href="data:,"><script src="${name}.js"></script>`);
  }
  provide("site", folder);
  return () => rmSync(folder, { recursive: true });
}
