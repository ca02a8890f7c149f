// Chromium serves twice: it runs the browser tests, and its SwiftShader is Dawn's driver where there is no GPU.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

const DRIVER = "vk_swiftshader_icd.json";
const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
/** Where distributions keep the real program when the one on PATH is a launcher script. */
const LIBRARY_FOLDERS = [
  "/usr/lib/chromium",
  "/usr/lib/chromium-browser",
  "/usr/lib64/chromium-browser",
  "/snap/chromium/current/usr/lib/chromium-browser",
];

function findOnPath(names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

async function findChromium() {
  return findOnPath(NAMES) ?? [(await import("playwright-core")).chromium.executablePath()].find(existsSync);
}

function installChromium() {
  console.log("Chromium was not found: installing it. Set CHROMIUM_PATH to use one of your own.");
  const options = {
    stdio: ["ignore", "inherit", "inherit"],
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
  };
  if (process.getuid?.() === 0 && findOnPath(["apt-get"])) {
    execFileSync("apt-get", ["update", "-qq"], options);
    execFileSync("apt-get", ["install", "-qq", "--no-install-recommends", "chromium"], options);
  } else {
    execFileSync(
      process.execPath,
      ["node_modules/playwright-core/cli.js", "install", "--no-shell", "chromium"],
      options,
    );
  }
}

/** The path of a Chromium: CHROMIUM_PATH, one on PATH, Playwright's, or a fresh install. */
export async function ensureChromium() {
  const chosen = process.env.CHROMIUM_PATH;
  if (chosen && !existsSync(chosen)) throw new Error(`CHROMIUM_PATH is ${chosen}, which does not exist`);
  const found = chosen || (await findChromium());
  if (found) return found;
  installChromium();
  return findChromium();
}

/** Asks in a child, because Vulkan reads its list of drivers once for each process. */
function dawnFindsAdapter() {
  const probe = `const { create } = await import("webgpu"); process.exit((await create([]).requestAdapter()) ? 0 : 1);`;
  return spawnSync(process.execPath, ["--input-type=module", "-e", probe]).status === 0;
}

/** Where Dawn finds no GPU, points the processes started from now on at Chromium's SwiftShader. */
export async function ensureWebGpuDriver() {
  if (dawnFindsAdapter()) return;
  const browser = await ensureChromium();
  const folder = [dirname(realpathSync(browser)), ...LIBRARY_FOLDERS].find((path) => existsSync(join(path, DRIVER)));
  if (!folder) throw new Error(`No GPU, and no ${DRIVER} beside ${browser}: set VK_ICD_FILENAMES to a Vulkan driver`);
  process.env.VK_ICD_FILENAMES ??= join(folder, DRIVER);
  // The same folder holds a Vulkan loader, which a machine with no GPU often lacks.
  process.env.LD_LIBRARY_PATH = [process.env.LD_LIBRARY_PATH, folder].filter(Boolean).join(delimiter);
}
