// Installs the package as users do, in a folder outside the checkout, and runs test/package/app against it.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { startSite } from "../browser/browser.js";

const { peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const OLDEST_BABYLON = peerDependencies["@babylonjs/core"].replace("^", "");
const NEWEST_BABYLON = "9.37.1";
const INSTALL_TIMEOUT = 400_000;

const answersOn = (backend) => ({
  picked: ["box", expect.closeTo(6, 5)],
  traced: ["ground", expect.closeTo(10, 5)],
  isOnePlugin: true,
  device: [backend, expect.closeTo(4, 5), 7],
});

const root = mkdtempSync(join(tmpdir(), "babylon-raytracing-"));
afterAll(() => rmSync(root, { recursive: true }));

async function run(cwd, program, ...args) {
  const options = { cwd, shell: program === "npm" && process.platform === "win32" };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return stdout.trim();
}

async function packTarball() {
  const output = await run(".", "npm", "pack", "--silent", "--pack-destination", root);
  return join(root, output.split("\n").at(-1));
}

/** A repository of the working tree as it is, so that edits are tested before they are committed. */
async function createRepository() {
  const folder = join(root, "repository");
  const files = await run(".", "git", "ls-files", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\n").filter(existsSync)) cpSync(file, join(folder, file));
  await run(folder, "git", "init");
  await run(folder, "git", "add", ".");
  await run(folder, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Snapshot");
  return `git+${pathToFileURL(folder)}`;
}

describe.each([
  ["a tarball", packTarball, OLDEST_BABYLON],
  ["a git URL", createRepository, NEWEST_BABYLON],
])("installed from %s", (_, createSource, babylon) => {
  const app = join(root, createSource.name);
  const installed = join(app, "node_modules/babylon-raytracing");
  const runModule = (code) => run(app, process.execPath, "--input-type=module", "-e", code);
  const tsc = (...args) => run(app, process.execPath, resolve("node_modules/typescript/bin/tsc"), ...args, "main.ts");

  beforeAll(async () => {
    mkdirSync(app);
    cpSync("test/package/app", app, { recursive: true });
    writeFileSync(join(app, "package.json"), JSON.stringify({ private: true, type: "module" }));
    const flags = ["--no-audit", "--no-fund", "--prefer-offline"];
    await run(app, "npm", "install", ...flags, await createSource(), `@babylonjs/core@${babylon}`);
    await tsc("--noCheck", "--module", "nodenext");
  }, INSTALL_TIMEOUT);

  it("brings one module and one declaration file for each source file, and no other package", () => {
    const sources = readdirSync("src", { recursive: true }).filter((name) => /(?<!\.d)\.ts$/.test(name));
    const built = sources.flatMap((name) => [".js", ".d.ts"].map((ending) => name.replace(/\.ts$/, ending)));
    expect(readdirSync(join(installed, "dist"), { recursive: true })).toEqual(expect.arrayContaining(built));
    const packages = readdirSync(join(app, "node_modules")).filter((name) => !name.startsWith("."));
    expect(packages).toEqual(["@babylonjs", "babylon-raytracing"]);
  });

  it(`type-checks beside Babylon ${babylon}`, async () => {
    const module = babylon === OLDEST_BABYLON ? "nodenext" : "preserve";
    expect(await tsc("--noEmit", "--strict", "--skipLibCheck", "--module", module)).toBe("");
  });

  it("runs in plain Node, loads its shaders there, and lets it exit", async () => {
    const output = await runModule(`
      const { run } = await import("./main.js");
      await import("./node_modules/babylon-raytracing/dist/gpu/gpuDevice.js");
      console.log(JSON.stringify(await run()));`);
    expect(JSON.parse(output.split("\n").at(-1))).toEqual(answersOn("cpu"));
  });

  it("leaves Scene alone until the main entry is imported", async () => {
    const output = await runModule(`
      const { Scene } = await import("@babylonjs/core/scene.js");
      for (const entry of ["/dxr", "/pure", ""]) {
        await import("babylon-raytracing" + entry);
        console.log(typeof Scene.prototype.enableRayTracing);
      }`);
    expect(output.split("\n")).toEqual(["undefined", "undefined", "function"]);
  });

  it.runIf(babylon === OLDEST_BABYLON)("runs in a browser, tree-shaken by webpack with no loader", async () => {
    writeFileSync(join(app, "index.html"), '<link rel="icon" href="data:,"><script src="main.js"></script>');
    const site = await startSite({
      mode: "production",
      context: app,
      entry: "./main.js",
      output: { library: "app" },
      optimization: { minimize: false },
      performance: false,
      devServer: { hot: false, static: { directory: app, watch: false } },
    });
    onTestFinished(site.stop);
    expect(site.buildProblems).toBe("");
    const { page, problems } = await site.open("/");
    expect(await page.evaluate("app.run(navigator.gpu)")).toEqual(answersOn("gpu"));
    expect(problems).toEqual([]);
  });
});
