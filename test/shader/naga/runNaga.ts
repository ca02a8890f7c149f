import { spawn } from "node:child_process";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { installAside } from "../../../scripts/installAside.js";

const folder = installAside("deno", { deno: "2.9.6" });

export const hasNaga = folder !== null;

/** `messages` has Naga's for each shader, or null if it accepts it. */
export async function runNaga(codes) {
  const deno = [join(folder, "node_modules/deno/bin.cjs"), "run", "--no-config", "--unstable-webgpu"];
  const child = spawn(process.execPath, [...deno, "test/shader/naga/validate.js"], {
    env: { ...process.env, NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", DENO_DIR: join(folder, "cache") },
  });
  // One that ends before it has read everything says why in `errors`.
  child.stdin.on("error", () => {}).end(JSON.stringify(codes));
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr)]);
  if (!output) throw new Error(errors);
  const [makesPipelines, ...messages] = output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  if (messages.length < codes.length) {
    // A panic of Naga's ends the process.
    const rest = await runNaga(codes.slice(messages.length + 1));
    messages.push(errors, ...rest.messages);
  }
  return { makesPipelines, messages };
}
