import { TaskRunner, type Reply, type Task } from "./tasks.js";
import { coreCount, startThread, type Thread } from "./threads.js";
import source from "./worker.ts?bundle";

const DEFAULT_MAX_WORKERS = 8;
/** A worker is sent more until it has this much waiting, so that it does not starve while the page draws a frame. */
const BACKLOG = 2 ** 14;
/** Idle workers end after this, and give back their copies of the trees. */
const IDLE_MILLISECONDS = 10_000;

/** What one runner is known to hold. */
export interface RunnerState {
  /** The batch that its latest trace task belonged to. */
  batch: object | null;
  revisions: ReadonlySet<number>;
}

/** A task that waits for a runner. */
export interface Work {
  /** In primitives or rays. */
  cost: number;
  signal: AbortSignal | undefined;
  /** Makes the task once its runner is chosen, with the memory that it gives away. */
  prepare(state: RunnerState): { task: Task; transfer: ArrayBuffer[] };
}

interface QueuedWork extends Work {
  resolve(buffer: ArrayBuffer): void;
  reject(error: unknown): void;
}

interface PoolWorker extends RunnerState {
  thread: Thread;
  isReady: boolean;
  sent: QueuedWork[];
  load: number;
}

/** Starts workers as work needs them. Where none can start, it does the work itself. */
export class WorkerPool {
  private workers: PoolWorker[] = [];
  private queue: QueuedWork[] = [];
  private queueHead: number = 0;
  private isScheduled: boolean = false;
  private isDisposed: boolean = false;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private maxWorkers: number = Math.min(coreCount(), DEFAULT_MAX_WORKERS)) {}

  run(work: Work): Promise<ArrayBuffer> {
    return new Promise((resolve, reject) => {
      if (this.isDisposed) return reject(disposedError());
      this.queue.push({ ...work, resolve, reject });
      if (this.isScheduled) return;
      this.isScheduled = true;
      queueMicrotask(() => this.dispatch());
    });
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
    for (const worker of this.workers) this.remove(worker, disposedError());
    for (let work = this.take(); work; work = this.take()) work.reject(disposedError());
  }

  private take(): QueuedWork | undefined {
    const work = this.queue[this.queueHead++];
    // Dropping the taken half at once keeps a long queue linear.
    if (2 * this.queueHead >= this.queue.length) {
      this.queue = this.queue.slice(this.queueHead);
      this.queueHead = 0;
    }
    return work;
  }

  private dispatch(): void {
    this.isScheduled = false;
    if (this.isDisposed) return;
    clearTimeout(this.timer);
    const busy = this.workers.filter(({ sent }) => sent.length > 0).length;
    while (this.workers.length < Math.min(this.maxWorkers, busy + this.queue.length - this.queueHead)) this.start();
    if (this.workers.length === 0) return this.runHere();

    while (this.queue.length > 0) {
      const ready = this.workers.filter(({ isReady, load }) => isReady && load < BACKLOG);
      if (ready.length === 0) break;
      this.send(
        ready.reduce((a, b) => (b.load < a.load ? b : a)),
        this.take()!,
      );
    }
    const isIdle = this.queue.length === 0 && this.workers.every(({ sent }) => sent.length === 0);
    for (const { thread } of this.workers) thread.setBusy(!isIdle);
    if (!isIdle) return;
    this.timer = setTimeout(() => this.workers.forEach((worker) => this.remove(worker, null)), IDLE_MILLISECONDS);
    (this.timer as { unref?(): void }).unref?.();
  }

  private send(worker: PoolWorker, work: QueuedWork): void {
    try {
      work.signal?.throwIfAborted();
      const { task, transfer } = work.prepare(worker);
      worker.thread.postMessage(task, transfer);
      worker.sent.push(work);
      worker.load += work.cost;
    } catch (error) {
      if (!work.signal?.aborted) forget(worker);
      work.reject(error);
    }
  }

  private runHere(): void {
    const runner = new TaskRunner();
    const state: RunnerState = { batch: null, revisions: new Set() };
    for (let work = this.take(); work; work = this.take()) {
      try {
        work.signal?.throwIfAborted();
        work.resolve(runner.run(work.prepare(state).task));
      } catch (error) {
        work.reject(error);
      }
    }
  }

  private start(): void {
    try {
      const thread = startThread<Reply | null>(
        source,
        (reply) => this.receive(worker, reply),
        (cause) => {
          if (!worker.isReady) this.maxWorkers = Math.max(0, this.maxWorkers - 1);
          this.remove(worker, new Error("A ray tracing worker failed", { cause }));
          this.dispatch();
        },
      );
      const worker: PoolWorker = { thread, isReady: false, sent: [], load: 0, batch: null, revisions: new Set() };
      this.workers.push(worker);
    } catch {
      this.maxWorkers = this.workers.length;
    }
  }

  private receive(worker: PoolWorker, reply: Reply | null): void {
    worker.isReady = true;
    const work = reply && worker.sent.shift();
    if (work) {
      worker.load -= work.cost;
      if ("buffer" in reply) {
        work.resolve(reply.buffer);
      } else {
        forget(worker);
        work.reject(reply.error);
      }
    }
    this.dispatch();
  }

  private remove(worker: PoolWorker, reason: unknown): void {
    this.workers = this.workers.filter((other) => other !== worker);
    worker.thread.terminate();
    for (const work of worker.sent.splice(0)) work.reject(reason);
  }
}

/** After a failure, a runner may not hold what it was sent. */
function forget(state: RunnerState): void {
  state.batch = null;
  state.revisions = new Set();
}

function disposedError(): Error {
  return new Error("The ray tracing device has been disposed");
}
