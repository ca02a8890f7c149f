// The entry point of a charting worker. It answers null once it runs, and then each task in turn.
import { finish } from "../../device/cpu/steps.js";
import { nodeThreads, type Port } from "../../device/cpu/workers/threads.js";
import { runTask, type ChartTask } from "./tasks.js";
import { loadUnwrapAsync } from "./unwrapping.js";

const parentPort = typeof postMessage === "undefined" ? nodeThreads()!.parentPort : null;
const port = parentPort ?? (globalThis as unknown as Port);

void loadUnwrapAsync().then((unwrap) => {
  const answer = (task: ChartTask): void => port.postMessage(finish(runTask(task, unwrap)), []);
  if (parentPort) parentPort.on("message", answer);
  else onmessage = ({ data }): void => answer(data);
  port.postMessage(null, []);
});
