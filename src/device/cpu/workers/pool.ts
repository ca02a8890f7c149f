import { setIdleTimeout } from "../idle.js";
import { finishAsync } from "../slices.js";
import { SLICE_MILLISECONDS } from "../steps.js";
import { workerUrl, type WorkerUrl } from "../workerUrl.js";
import { TaskRunner, type Reply, type Task } from "./tasks.js";
import { coreCount, startThread, type Thread } from "./threads.js";
import source from "./worker.ts?bundle";

const DEFAULT_MAX_WORKERS = 8;
/** A worker is sent more until it has this much waiting, so that it does not starve while the page draws a frame. */
const BACKLOG = 2 ** 14;
/** Idle workers end after this, and give back their copies of the trees. */
const IDLE_MILLISECONDS = 10_000;
/** A script that has not answered by then is not the worker's. */
const START_MILLISECONDS = 10_000;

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
  /** Once it has aborted, the task is not started. */
  signal: AbortSignal;
  /** Makes the task once its runner is chosen, with the memory that it gives away. Called again if that runner fails. */
  prepare(state: RunnerState): { task: Task; transfer: ArrayBuffer[] };
}

interface QueuedWork extends Work {
  resolve(buffer: ArrayBuffer): void;
  reject(error: unknown): void;
}

interface PoolWorker extends RunnerState {
  thread: Thread;
  isReady: boolean;
  startTimer: ReturnType<typeof setTimeout>;
  sent: QueuedWork[];
  load: number;
}

/** Starts workers as work needs them. Each that fails leaves room for one less; with none, this thread works in slices. */
export class WorkerPool {
  private workers: PoolWorker[] = [];
  private queue: QueuedWork[] = [];
  private queueHead: number = 0;
  /** Workers that never started from `url`, and those that have failed since the pool was last idle. */
  private refusals: number = 0;
  private failures: number = 0;
  private url: WorkerUrl | null = null;
  private isScheduled: boolean = false;
  private isRunningHere: boolean = false;
  private isDisposed: boolean = false;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly maxWorkers: number = Math.min(coreCount(), DEFAULT_MAX_WORKERS)) {}

  run(work: Work): Promise<ArrayBuffer> {
    return new Promise((resolve, reject) => {
      work.signal.throwIfAborted();
      this.queue.push({ ...work, resolve, reject });
      if (this.isScheduled) return;
      this.isScheduled = true;
      queueMicrotask(() => this.dispatch());
    });
  }

  /** All its work must have been aborted. */
  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
    for (const worker of this.workers) this.remove(worker);
    for (let work = this.take(); work; work = this.take()) work.reject(work.signal.reason);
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
    if (this.url !== workerUrl) [this.url, this.refusals] = [workerUrl, 0];
    const wanted = this.workers.filter(({ sent }) => sent.length > 0).length + this.queue.length - this.queueHead;
    while (this.workers.length < Math.min(this.maxWorkers - this.refusals - this.failures, wanted)) this.start();
    if (this.workers.length === 0 && this.queue.length > 0) return void this.runHere();

    const end = performance.now() + SLICE_MILLISECONDS;
    while (this.queue.length > 0) {
      const ready = this.workers.filter(({ isReady, load }) => isReady && load < BACKLOG);
      if (ready.length === 0) break;
      if (performance.now() > end) return void setTimeout(() => this.dispatch());
      this.send(
        ready.reduce((a, b) => (b.load < a.load ? b : a)),
        this.take()!,
      );
    }
    const isIdle = this.queue.length === 0 && this.workers.every(({ sent }) => sent.length === 0);
    for (const { thread } of this.workers) thread.setBusy(!isIdle);
    if (!isIdle) return;
    this.timer = setIdleTimeout(() => {
      for (const worker of this.workers) this.remove(worker);
      this.failures = 0;
    }, IDLE_MILLISECONDS);
  }

  private send(worker: PoolWorker, work: QueuedWork): void {
    try {
      work.signal.throwIfAborted();
      const { task, transfer } = work.prepare(worker);
      worker.thread.postMessage(task, transfer);
      worker.sent.push(work);
      worker.load += work.cost;
    } catch (error) {
      if (work.signal.aborted) return work.reject(error);
      worker.sent.push(work);
      this.fail(worker);
    }
  }

  private async runHere(): Promise<void> {
    if (this.isRunningHere) return;
    this.isRunningHere = true;
    const runner = new TaskRunner();
    const state: RunnerState = { batch: null, revisions: new Set() };
    function* steps(work: Work): ReturnType<TaskRunner["steps"]> {
      return yield* runner.steps(work.prepare(state).task, true);
    }
    while (this.workers.length === 0 && this.queue.length > 0) {
      const work = this.take()!;
      await finishAsync(steps(work), work.signal).then(work.resolve, (error) => {
        // The runner may not hold what it was sent.
        Object.assign(state, { batch: null, revisions: new Set() });
        work.reject(error);
      });
    }
    this.isRunningHere = false;
    this.dispatch();
  }

  private start(): void {
    try {
      const onFailure = (): void => this.fail(worker);
      const thread = startThread<Reply | null>(source, this.url, (reply) => this.receive(worker, reply), onFailure);
      const startTimer = setIdleTimeout(() => this.fail(worker, false), START_MILLISECONDS);
      const worker: PoolWorker = {
        thread,
        isReady: false,
        startTimer,
        sent: [],
        load: 0,
        batch: null,
        revisions: new Set(),
      };
      this.workers.push(worker);
    } catch {
      this.refusals++;
    }
  }

  private receive(worker: PoolWorker, reply: Reply | null): void {
    // Out of memory there, the task may still fit here; any other error comes again here, and is reported.
    if (reply && !reply.buffer) return this.fail(worker);
    clearTimeout(worker.startTimer);
    worker.isReady = true;
    const work = reply && worker.sent.shift();
    if (work) {
      worker.load -= work.cost;
      work.resolve(reply.buffer!);
    }
    this.dispatch();
  }

  /** @param isRefused False for one that may only have been slow to start. */
  private fail(worker: PoolWorker, isRefused: boolean = !worker.isReady): void {
    if (!this.workers.includes(worker)) return;
    if (isRefused) this.refusals++;
    else this.failures++;
    this.remove(worker);
    queueMicrotask(() => this.dispatch());
  }

  /** Its work goes back into the queue. */
  private remove(worker: PoolWorker): void {
    this.workers = this.workers.filter((other) => other !== worker);
    clearTimeout(worker.startTimer);
    worker.thread.terminate();
    for (const work of worker.sent.splice(0)) this.queue.push(work);
  }
}
