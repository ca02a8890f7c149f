// The playground. The package itself is built by scripts/buildPackage.js.
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { EsbuildPlugin } from "esbuild-loader";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const stringModules = path("scripts/stringModules.js");
const docs = readdirSync(path("docs"), { recursive: true }).filter((name) => /\.(md|jpg|png|webp|svg)$/.test(name));
const manual = [path("README.md"), path("CHANGELOG.md"), ...docs.map((name) => path(`docs/${name}`))];
const copyTo = (filename) => ({ type: "asset/resource", generator: { filename }, sideEffects: true });

export default {
  context: path("playground"),
  entry: ["./main.ts", "./index.html", "./style.css", ...manual],
  output: { path: path("out/playground"), assetModuleFilename: "decoders/[base]", clean: true },
  devtool: false,
  resolve: {
    extensionAlias: { ".js": [".js", ".ts"] },
    alias: {
      "babylon-raytracing$": path("src/index.ts"),
      "babylon-raytracing/baked$": path("src/baked/index.ts"),
      "babylon-raytracing/dxr$": path("src/device/index.ts"),
    },
  },
  module: {
    rules: [
      {
        oneOf: [
          { resourceQuery: "?source", type: "asset/source" },
          { test: /\.wgsl$/, loader: stringModules },
          { resourceQuery: "?bundle", loader: stringModules },
          { test: /\.ts$/, loader: "esbuild-loader", options: { target: "es2022", tsconfig: path("tsconfig.json") } },
          { test: /\.(html|css)$/, ...copyTo("[base]") },
          { test: /\.md$/, loader: path("scripts/manualLoader.js"), ...copyTo("manual/[name].html") },
          { include: path("docs"), ...copyTo("manual/images/[base]") },
        ],
      },
    ],
  },
  // The decoders are scripts that define globals, which the minifier would hide.
  optimization: { minimizer: [new EsbuildPlugin({ target: "es2022", exclude: /^decoders\// })] },
  performance: { hints: false },
  stats: "errors-warnings",
  devServer: { host: "localhost", static: false, hot: false },
};
