// Babylon announces few of its changes, so some of its methods are wrapped for as long as any scene traces rays.

export type Method<T, A extends unknown[]> = (this: T, ...args: A) => unknown;

/** Changes to prototypes that are made and taken back together. */
export class Patches {
  private readonly undos = new Map<object, Map<string, () => void>>();

  /** Replaces a property where `object` inherits it from, once however often this is called. */
  replace(object: object, name: string, replace: (old: PropertyDescriptor) => PropertyDescriptor): void {
    let owner = object;
    while (!Object.hasOwn(owner, name)) owner = Object.getPrototypeOf(owner);
    const undos = this.undos.get(owner) ?? new Map<string, () => void>();
    if (undos.has(name)) return;
    const original = Object.getOwnPropertyDescriptor(owner, name)!;
    const replacement = replace(original);
    Object.defineProperty(owner, name, replacement);
    undos.set(name, () => {
      const current = Object.getOwnPropertyDescriptor(owner, name);
      // A later patch by someone else stays, and goes on calling ours, which then only passes calls on.
      if (current?.value === replacement.value && current?.set === replacement.set) {
        Object.defineProperty(owner, name, original);
      }
    });
    this.undos.set(owner, undos);
  }

  /** Wraps a method, or the setter of a property. */
  wrap<T extends object, A extends unknown[]>(
    object: T,
    name: string,
    wrapper: (original: Method<T, A>) => Method<T, A>,
  ): void {
    this.replace(object, name, (old) =>
      old.set
        ? { ...old, set: wrapper(old.set as unknown as Method<T, A>) as unknown as typeof old.set }
        : { ...old, value: wrapper(old.value) },
    );
  }

  /** Calls `listener` before each of these methods or setters runs. */
  before<T extends object>(object: T, names: readonly string[], listener: (self: T) => void): void {
    for (const name of names) {
      this.wrap(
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

  remove(): void {
    for (const undos of this.undos.values()) for (const undo of undos.values()) undo();
    this.undos.clear();
  }
}

/** In place while any scene has ray tracing. */
export const patches = new Patches();
