import { MIN_ORDERED_BYTES, type ArraySource } from "../../common/arraySource.js";
import { workerUrl } from "../workerUrl.js";
import type { Reply, Task } from "./tasks.js";
import { coreCount, startThread, type Thread } from "./threads.js";

/**
 * Makes arrays in a worker, which writes to each of their pages. The system provides a page at its first write, and that
 * takes twice as long as filling it. The first order starts the worker, and none waits for that.
 */
export class ArrayMaker implements ArraySource {
  private state: "off" | "starting" | "ready" | "refused" = coreCount() > 1 ? "off" : "refused";
  private thread: Thread | null = null;
  /** Counts releases, so that what an earlier worker says is ignored. */
  private generation: number = 0;
  private readonly orders: ((buffer: ArrayBuffer | null) => void)[] = [];

  async allocateAsync(byteLength: number): Promise<ArrayBuffer | null> {
    if (byteLength < MIN_ORDERED_BYTES) return null;
    if (this.state === "off") void this.startAsync(this.generation);
    if (this.state !== "ready") return null;
    this.thread!.postMessage({ type: "allocate", byteLength } satisfies Task, []);
    return new Promise((resolve) => this.orders.push(resolve));
  }

  release(): void {
    this.generation++;
    this.thread?.terminate();
    this.thread = null;
    if (this.state !== "refused") this.state = "off";
    for (const resolve of this.orders.splice(0)) resolve(null);
  }

  private async startAsync(generation: number): Promise<void> {
    const receive = (reply: Reply | null): void => {
      if (generation !== this.generation) return;
      this.state = "ready";
      if (reply) this.orders.shift()!(reply.buffer);
    };
    const refuse = (): void => {
      if (generation !== this.generation) return;
      this.state = "refused";
      this.release();
    };
    this.state = "starting";
    try {
      const { default: source } = await import("./worker.ts?bundle");
      if (generation === this.generation) this.thread = startThread(source, workerUrl, receive, refuse);
    } catch {
      refuse();
    }
  }
}
