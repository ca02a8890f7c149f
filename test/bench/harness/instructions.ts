// Counts instructions with Valgrind's Callgrind. A count resolves differences of 1%, which no clock on a shared machine does.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir, uptime } from "node:os";
import { join } from "node:path";

/** In the process that is counted: the work to run, and the folder that Callgrind writes to. */
export const countedWork = JSON.parse(process.env.RAYTRACING_COUNTED_WORK ?? "null");
const folder = process.env.RAYTRACING_COUNTS;
let dumpCount = 0;

export const hasValgrind = () => spawnSync("valgrind", ["--version"]).status === 0;

/** Runs the benchmark's own file again under Callgrind, and gives the JSON that it prints last. */
export function runCounted(work, nodeFlags = []) {
  const counts = mkdtempSync(join(tmpdir(), "counts-"));
  const callgrind = [
    "-q",
    "--tool=callgrind",
    "--instr-atstart=no",
    "--dump-before=uv_uptime",
    "--smc-check=all-non-file",
  ];
  // One thread, so that the compiler has finished when counting starts; few collections, so that a median has none.
  const node = [process.execPath, "--single-threaded", "--min-semi-space-size=128", "--max-semi-space-size=128"];
  try {
    const output = execFileSync(
      "valgrind",
      [...callgrind, `--callgrind-out-file=${counts}/dump`, ...node, ...nodeFlags, ...process.argv.slice(1)],
      {
        env: { ...process.env, RAYTRACING_COUNTED_WORK: JSON.stringify(work), RAYTRACING_COUNTS: counts },
        encoding: "utf8",
      },
    );
    return JSON.parse(output.trim().split("\n").at(-1));
  } finally {
    rmSync(counts, { recursive: true });
  }
}

/** Counting is many times slower than running, so set-up is left out. */
export function setCounting(isOn) {
  execFileSync("callgrind_control", [`--instr=${isOn ? "on" : "off"}`, String(process.pid)], { stdio: "ignore" });
}

/** Ends a stretch of work, and gives its number. */
export function endStretch() {
  uptime();
  return ++dumpCount;
}

/** Reading this is work too, so it comes after the last stretch. */
export function instructionsOf(stretch) {
  return Number(readFileSync(join(folder, `dump.${stretch}`), "utf8").match(/^totals: (\d+)/m)[1]);
}
