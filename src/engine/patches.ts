// Babylon announces few of its changes, so some of its methods are wrapped for as long as any scene traces rays.

export type Method<T, A extends unknown[] = never[], R = unknown> = (this: T, ...args: A) => R;

const undos = new Map<object, Map<string, () => void>>();

/** Replaces a property where `object` inherits it from, once however often this is called. */
export function patch(object: object, name: string, replace: (old: PropertyDescriptor) => PropertyDescriptor): void {
  let owner = object;
  while (!Object.hasOwn(owner, name)) owner = Object.getPrototypeOf(owner);
  const patched = undos.get(owner) ?? new Map<string, () => void>();
  if (patched.has(name)) return;
  const original = Object.getOwnPropertyDescriptor(owner, name)!;
  const replacement = replace(original);
  Object.defineProperty(owner, name, replacement);
  patched.set(name, () => {
    const current = Object.getOwnPropertyDescriptor(owner, name);
    // A later patch by someone else stays, and goes on calling ours, which then only passes calls on.
    if (current?.value === replacement.value && current?.set === replacement.set) {
      Object.defineProperty(owner, name, original);
    }
  });
  undos.set(owner, patched);
}

/** Wraps a method, or the setter of a property. */
export function wrap<T extends object, A extends unknown[]>(
  object: T,
  name: string,
  wrapper: (original: Method<T, A>) => Method<T, A>,
): void {
  patch(object, name, (old) =>
    old.set
      ? { ...old, set: wrapper(old.set as unknown as Method<T, A>) as unknown as typeof old.set }
      : { ...old, value: wrapper(old.value) },
  );
}

/** Calls `listener` before each of these methods or setters runs. */
export function before<T extends object>(object: T, names: readonly string[], listener: (self: T) => void): void {
  for (const name of names) {
    wrap(
      object,
      name,
      (original) =>
        function (...args: unknown[]) {
          listener(this);
          return original.apply(this, args);
        },
    );
  }
}

export function removePatches(): void {
  for (const patched of undos.values()) for (const undo of patched.values()) undo();
  undos.clear();
}
