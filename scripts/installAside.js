// What the tests need but the lock file should not hold: a version that moves, or a program that is too large.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

/**
 * Installs the newest version of each package that its range allows, in a folder of its own under `out`, and returns
 * that folder. If npm cannot, CI fails; elsewhere this says so and returns null.
 */
export function installAside(name, ranges) {
  const folder = resolve("out/installed", name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies: ranges }));
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", ...(process.env.CI ? [] : ["--fetch-retries=0"])];
  try {
    execFileSync("npm", ["update", ...flags], {
      cwd: folder,
      encoding: "utf8",
      stdio: "pipe",
      shell: process.platform === "win32",
    });
    return folder;
  } catch (error) {
    if (process.env.CI) throw error;
    console.log(`npm could not install ${Object.keys(ranges).join(", ")}: the tests that need it are skipped.`);
    return null;
  }
}
