// Babylon announces few of its changes, so some of its methods are wrapped for as long as any scene traces rays.

export type Method<T, A extends unknown[]> = (this: T, ...args: A) => unknown;

// Registered symbols, so that copies of the package know each other's wrappers.
const WRAPS = Symbol.for("babylon-raytracing.wraps");
const RETIRED = Symbol.for("babylon-raytracing.retired");

interface Wrapper {
  /** The function that it calls. */
  [WRAPS]?: object;
  /** Once it only passes calls on: the property that it replaced. */
  [RETIRED]?: PropertyDescriptor;
}

function wrapperOf(property: PropertyDescriptor | undefined): Wrapper | undefined {
  return property?.set ?? property?.value;
}

export function markWrapper<F extends object>(wrapper: F, original: object): F {
  return Object.assign(wrapper, { [WRAPS]: original });
}

/** The source text of the first function, from `method` down, that is no wrapper of this package's. */
export function sourceBeneath(method: object): string {
  const original = (method as Wrapper)[WRAPS];
  return original ? sourceBeneath(original) : String(method);
}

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
      wrapperOf(replacement)![RETIRED] = original;
      // A later patch stays, and goes on calling ours. If it is another copy's, that copy takes both away.
      for (let older; (older = wrapperOf(Object.getOwnPropertyDescriptor(owner, name))?.[RETIRED]);) {
        Object.defineProperty(owner, name, older);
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
    this.replace(object, name, (old) => {
      const original = wrapperOf(old) as Method<T, A>;
      return { ...old, [old.set ? "set" : "value"]: markWrapper(wrapper(original), original) };
    });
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
