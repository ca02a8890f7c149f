/** A timer that does not keep Node alive. */
export function setIdleTimeout(callback: () => void, milliseconds: number): ReturnType<typeof setTimeout> {
  const timer = setTimeout(callback, milliseconds);
  (timer as { unref?(): void }).unref?.();
  return timer;
}
