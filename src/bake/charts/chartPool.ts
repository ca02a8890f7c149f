import { finishAsync } from "../../device/cpu/slices.js";
import { workerUrl } from "../../device/cpu/workerUrl.js";
import { coreCount, startThread, type Thread } from "../../device/cpu/workers/threads.js";
import { runTask, type ChartResult, type ChartTask } from "./tasks.js";
import source from "./worker.ts?bundle";

const MAX_WORKERS = 8;
/** A worker has its next task waiting, so that it does not starve while the page draws a frame. */
const BACKLOG = 2;
/** Segmenting fewer triangles is quicker than sending them. */
const MIN_SENT_TRIANGLES = 200;
/** A worker that has not answered by then never will. */
const START_MILLISECONDS = 10_000;

interface Job {
  task: ChartTask;
  resolve(result: ChartResult | Promise<ChartResult>): void;
  reject(reason: unknown): void;
}

interface ChartWorker {
  thread: Thread;
  /** Null once it has started. */
  startTimer: ReturnType<typeof setTimeout> | null;
  jobs: Job[];
}

/** The workers of one plan. Where none can start, this thread works in slices, without xatlas. */
export class ChartPool {
  private readonly workers = new Set<ChartWorker>();
  private readonly queue: Job[] = [];
  /** A page that serves its own worker script refuses `blob:`, and would report each attempt. */
  private startsLeft: number = workerUrl ? 0 : Math.min(coreCount(), MAX_WORKERS);
  private lastHere: Promise<unknown> = Promise.resolve();

  /** @param signal Ends the workers and rejects all tasks. It must abort in the end. */
  constructor(private readonly signal: AbortSignal) {
    signal.addEventListener("abort", () => {
      for (const worker of this.workers) for (const job of this.stop(worker)) job.reject(signal.reason);
      for (const job of this.queue.splice(0)) job.reject(signal.reason);
    });
  }

  runAsync(task: ChartTask): Promise<ChartResult> {
    if ("geometry" in task && task.geometry.indices.length < 3 * MIN_SENT_TRIANGLES) return this.runHereAsync(task);
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      this.queue.push({ task, resolve, reject });
      this.dispatch();
    });
  }

  /** One at a time, so that few tasks hold their working memory at once. */
  private runHereAsync(task: ChartTask): Promise<ChartResult> {
    const result = this.lastHere.then(() => finishAsync(runTask(task, null), this.signal));
    this.lastHere = result;
    return result;
  }

  private dispatch(): void {
    for (let load = 0; load < BACKLOG; load++) {
      for (const { thread, startTimer, jobs } of this.workers) {
        if (startTimer !== null || jobs.length > load || this.queue.length === 0) continue;
        jobs.push(this.queue.shift()!);
        thread.postMessage(jobs.at(-1)!.task, []);
      }
    }
    const wanted = [...this.workers].reduce((sum, { jobs }) => sum + jobs.length, this.queue.length);
    while (this.startsLeft > 0 && this.workers.size < wanted) this.start();
    if (this.workers.size === 0) for (const job of this.queue.splice(0)) job.resolve(this.runHereAsync(job.task));
  }

  private start(): void {
    this.startsLeft--;
    const receive = (result: ChartResult | null): void => {
      if (!this.workers.has(worker)) return;
      clearTimeout(worker.startTimer!);
      worker.startTimer = null;
      if (result) worker.jobs.shift()!.resolve(result);
      this.dispatch();
    };
    const fail = (): void => {
      if (!this.workers.has(worker)) return;
      if (worker.startTimer !== null) this.startsLeft = 0;
      // The task may be what xatlas failed on, so no other worker gets it.
      for (const job of this.stop(worker)) job.resolve(this.runHereAsync(job.task));
      this.dispatch();
    };
    let thread: Thread;
    try {
      thread = startThread(source, null, receive, fail);
    } catch {
      this.startsLeft = 0;
      return;
    }
    const worker: ChartWorker = { thread, startTimer: setTimeout(fail, START_MILLISECONDS), jobs: [] };
    this.workers.add(worker);
  }

  private stop(worker: ChartWorker): Job[] {
    this.workers.delete(worker);
    clearTimeout(worker.startTimer!);
    worker.thread.terminate();
    return worker.jobs;
  }
}
