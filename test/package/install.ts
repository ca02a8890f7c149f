import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { transformSync } from "esbuild";

export const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/** The versions of Babylon that docs/installing.md promises. */
export const OLDEST = manifestOf(".").peerDependencies["@babylonjs/core"].replace("^", "");
export const NEWEST = "9.37.1";
export const NEWEST_UMD = "9.39.0";

export async function run(cwd, program, ...args) {
  const options = { cwd, shell: program === "npm" && process.platform === "win32" };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return stdout.trim();
}

/** A repository of the working tree as it is, so that edits are tested before they are committed. */
async function createRepository(folder) {
  const files = await run(".", "git", "ls-files", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\n").filter(existsSync)) cpSync(file, join(folder, file));
  await run(folder, "git", "init");
  await run(folder, "git", "add", ".");
  await run(folder, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Snapshot");
  return `git+${pathToFileURL(folder)}`;
}

function createApp(folder) {
  cpSync("test/package/app", folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  writeFileSync(join(folder, "main.js"), transformSync(readFileSync(join(folder, "main.ts")), { loader: "ts" }).code);
}

/** Makes the apps `root`/newest and `root`/oldest. npm builds and packs a git URL as it would for the registry. */
export async function installApps(root) {
  const [newest, oldest] = [join(root, "newest"), join(root, "oldest")];
  [newest, oldest].forEach(createApp);
  const packages = [
    await createRepository(join(root, "repository")),
    `@babylonjs/core@${NEWEST}`,
    ...[OLDEST, NEWEST_UMD].map((version) => `umd-${version}@npm:babylonjs@${version}`),
  ];
  await run(newest, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...packages);

  // The project itself is developed on the oldest Babylon, so that one is here already.
  for (const name of ["node_modules/babylon-raytracing", "node_modules/earcut"]) {
    cpSync(join(newest, name), join(oldest, name), { recursive: true });
  }
  mkdirSync(join(oldest, "node_modules/@babylonjs"));
  symlinkSync(resolve("node_modules/@babylonjs/core"), join(oldest, "node_modules/@babylonjs/core"), "junction");
}

/** Gives the app `root`/oldest what docs/baking.md installs for a build step. */
export async function addBakingTools(root) {
  const tools = join(root, "tools");
  mkdirSync(tools);
  await run(tools, "npm", "install", "--prefix", ".", "--no-audit", "--no-fund", "--prefer-offline", "sharp");
  for (const [folder, name] of [
    [tools, "sharp"],
    [".", "webgpu"],
    [".", "@babylonjs/loaders"],
  ]) {
    symlinkSync(resolve(folder, "node_modules", name), join(root, "oldest/node_modules", name), "junction");
  }
}
