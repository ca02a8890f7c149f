// node tests.mjs [--jobs N] [-t NAME_PATTERN] [PART_OF_A_PATH ...]
// Each file runs in a process of its own, as under Vitest, so that a driver crash costs one file.
import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { startTests } from "@vitest/runner";

const TIMEOUT = 120_000;

const flatten = (task) => [task, ...(task.tasks ?? []).flatMap(flatten)];

function report(task) {
  for (const { stack, message, diff } of task.result?.errors ?? []) {
    console.log(`FAIL ${task.fullName}\n${[stack ?? message, diff].join("\n").slice(0, 1500)}`);
  }
}

async function runFile(name, load, pattern) {
  const config = {
    root: ".",
    setupFiles: [],
    tags: [],
    testNamePattern: pattern && new RegExp(pattern),
    sequence: { hooks: "stack" },
    maxConcurrency: 5,
    testTimeout: TIMEOUT,
    hookTimeout: TIMEOUT,
  };
  const [file] = await startTests([name], { config, importFile: load, onAfterRunTask: report });
  flatten(file)
    .filter(({ type }) => type === "suite")
    .forEach(report);
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { type, result } of flatten(file)) {
    if (result?.errors?.length) counts.failed++;
    else if (type === "test") counts[result?.state === "pass" ? "passed" : "skipped"]++;
  }
  process.send(counts, () => process.exit());
}

async function forkFile(name) {
  const child = fork(process.argv[1], [...process.argv.slice(2), "--file", name]);
  let counts;
  child.on("message", (message) => (counts = message));
  const [code, signal] = await once(child, "close");
  if (!counts) console.log(`FAIL ${name}: its process ended with ${signal ?? code}`);
  return counts ?? { passed: 0, failed: 1, skipped: 0 };
}

const summarize = ({ passed, failed, skipped }) => `${passed} passed, ${failed} failed, ${skipped} skipped`;

/** `loaders` maps the path of each test file to a function that imports it. */
export async function main(loaders) {
  const { values, positionals } = parseArgs({
    options: { file: { type: "string" }, jobs: { type: "string" }, test: { type: "string", short: "t" } },
    allowPositionals: true,
  });
  if (values.file) return runFile(values.file, loaders[values.file], values.test);

  const isChosen = (name) => positionals.length === 0 || positionals.some((part) => name.includes(part));
  const queue = Object.keys(loaders).filter(isChosen);
  const total = { passed: 0, failed: 0, skipped: 0 };
  const work = async () => {
    for (let name; (name = queue.shift());) {
      const start = performance.now();
      const counts = await forkFile(name);
      console.log(`${name}: ${summarize(counts)} (${((performance.now() - start) / 1000).toFixed(1)} s)`);
      for (const key in total) total[key] += counts[key];
    }
  };
  await Promise.all(Array.from({ length: Number(values.jobs ?? Math.ceil(availableParallelism() / 2)) }, work));
  console.log(`Total: ${summarize(total)}`);
  process.exitCode = total.failed > 0 || total.passed === 0 ? 1 : 0;
}
