import { fail } from "../../dxr/errors.js";

/** A URL, or the `TrustedScriptURL` that a page with Trusted Types has made of it. */
export type WorkerUrl = string | URL | { toString(): string };

/** Null for the script that is built in. */
export let workerUrl: WorkerUrl | null = null;

/**
 * Starts workers from a copy of the package's `dist/worker.js`, for a page whose Content-Security-Policy refuses `blob:`.
 * It holds for every scene and device. Null goes back to the script that is built in.
 */
export function setWorkerUrl(url: WorkerUrl | null): void {
  if (url === "" || (typeof url !== "string" && typeof url !== "object")) fail("url", "must be a URL, or null");
  workerUrl = url;
}
