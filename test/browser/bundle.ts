import { promisify } from "node:util";
import webpack from "webpack";

/** A production build, which throws on any error or warning. */
export async function runWebpack(config) {
  const { compilation } = await promisify(webpack)({ ...config, mode: "production" });
  const problems = [...compilation.errors, ...compilation.warnings];
  if (problems.length > 0) throw new Error(problems.join("\n"));
}
