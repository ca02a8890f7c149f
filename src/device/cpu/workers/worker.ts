// The entry point of a worker.
import { finish } from "../steps.js";
import { TaskRunner, type Reply, type Task } from "./tasks.js";
import { nodeThreads, type Port } from "./threads.js";

const parentPort = typeof postMessage === "undefined" ? nodeThreads()!.parentPort : null;
const port = parentPort ?? (globalThis as unknown as Port);
const runner = new TaskRunner();

function answer(task: Task): void {
  try {
    const buffer = finish(runner.steps(task, false));
    port.postMessage({ buffer } satisfies Reply, [buffer]);
  } catch {
    port.postMessage({ buffer: null } satisfies Reply, []);
  }
}

if (parentPort) parentPort.on("message", answer);
else onmessage = ({ data }): void => answer(data);
// Tasks give their memory away, so none is sent until the worker is known to run.
port.postMessage(null, []);
