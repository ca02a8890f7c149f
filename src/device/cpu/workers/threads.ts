import type { WorkerUrl } from "../workerUrl.js";

/** One end of the line between two threads. */
export interface Port {
  postMessage(message: unknown, transfer: ArrayBuffer[]): void;
}

interface NodePort extends Port {
  on(event: string, listener: (value: never) => void): void;
}

interface NodeThreads {
  parentPort: NodePort | null;
  Worker: new (source: WorkerUrl, options: object) => NodePort & { ref(): void; unref(): void; terminate(): void };
}

/** Node's threads, asked for in a way that bundlers do not follow. */
export function nodeThreads(): NodeThreads | undefined {
  return nodeModule("node:worker_threads");
}

function nodeModule<T>(name: string): T | undefined {
  const { process } = globalThis as { process?: { getBuiltinModule?(name: string): T } };
  return process?.getBuiltinModule?.(name);
}

export function coreCount(): number {
  const cores = globalThis.navigator?.hardwareConcurrency;
  return cores ?? nodeModule<{ availableParallelism(): number }>("node:os")?.availableParallelism() ?? 1;
}

/** A worker, on the web or in Node. */
export interface Thread extends Port {
  /** Only a busy thread keeps Node alive. */
  setBusy(isBusy: boolean): void;
  terminate(): void;
}

/** Runs the script at `url`, or else `source`, in a new thread. Throws, or calls `onError`, where that is not possible. */
export function startThread<M>(
  source: string,
  url: WorkerUrl | null,
  onMessage: (message: M) => void,
  onError: () => void,
): Thread {
  if (typeof Worker === "undefined") {
    const worker = new (nodeThreads()!.Worker)(url ?? source, { eval: !url, execArgv: [] });
    worker.on("message", onMessage);
    for (const event of ["error", "messageerror", "exit"]) worker.on(event, onError);
    return {
      postMessage: (message, transfer) => worker.postMessage(message, transfer),
      setBusy: (isBusy) => (isBusy ? worker.ref() : worker.unref()),
      terminate: () => worker.terminate(),
    };
  }
  const blobUrl = url ? "" : URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  let worker: Worker;
  try {
    worker = new Worker((url ?? blobUrl) as string);
  } catch (error) {
    URL.revokeObjectURL(blobUrl);
    throw error;
  }
  worker.onmessage = ({ data }): void => onMessage(data);
  worker.onmessageerror = onError;
  // False keeps an error that has been dealt with from being reported as the page's own.
  worker.onerror = (): boolean => (onError(), false);
  return {
    postMessage: (message, transfer) => worker.postMessage(message, transfer),
    setBusy: () => {},
    terminate: (): void => {
      worker.terminate();
      URL.revokeObjectURL(blobUrl);
    },
  };
}
