// The playground. The package itself is built by scripts/buildPackage.js.
import { fileURLToPath } from "node:url";
import { EsbuildPlugin } from "esbuild-loader";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const stringModules = path("scripts/stringModules.js");

export default {
  context: path("playground"),
  entry: ["./main.ts", "./index.html", "./style.css"],
  output: { path: path("out/playground"), clean: true },
  devtool: false,
  resolve: {
    extensionAlias: { ".js": [".js", ".ts"] },
    alias: { "babylon-raytracing$": path("src/index.ts"), "babylon-raytracing/dxr$": path("src/device/index.ts") },
  },
  module: {
    rules: [
      {
        oneOf: [
          { resourceQuery: "?source", type: "asset/source" },
          { test: /\.wgsl$/, loader: stringModules },
          { resourceQuery: "?bundle", loader: stringModules },
          { test: /\.ts$/, loader: "esbuild-loader", options: { target: "es2022", tsconfig: path("tsconfig.json") } },
          { test: /\.(html|css)$/, type: "asset/resource", generator: { filename: "[base]" }, sideEffects: true },
        ],
      },
    ],
  },
  optimization: { minimizer: [new EsbuildPlugin({ target: "es2022" })] },
  performance: { hints: false },
  stats: "errors-warnings",
  devServer: { host: "localhost", static: false, hot: false },
};
