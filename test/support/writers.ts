import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";

const TARGET = Symbol("target");

function* argumentLists(length, makers) {
  if (length === 0) return yield [];
  for (const rest of argumentLists(length - 1, makers)) for (const maker of makers) yield [...rest, maker];
}

/**
 * Finds, by trying them, the public methods and setters of Babylon's math classes that write to a vector, a quaternion
 * or a matrix: as `this`, or as their last argument.
 * @param samples Makes a random `vector`, `quaternion` or `matrix`.
 * @returns `{ name, kind, write(target) }` for each.
 */
export function findWriters(samples) {
  const number = () => samples.vector().x;
  const makers = [number, ...Object.values(samples), () => [...samples.matrix().m]];
  const candidates = Object.entries({ vector: Vector3, quaternion: Quaternion, matrix: Matrix }).flatMap(
    ([kind, type]) =>
      [type, type.prototype].flatMap((owner) =>
        Object.entries(Object.getOwnPropertyDescriptors(owner))
          .map(([name, { value, set }]) => ({ name: `${type.name}.${name}`, key: name, method: set ?? value, set }))
          .filter(({ key, method }) => typeof method === "function" && !/^(_|constructor)/.test(key))
          .map((found) => ({ ...found, self: owner === type ? () => type : samples[kind] })),
      ),
  );

  function* calls({ method, self }) {
    for (const length of [method.length, method.length + 1]) {
      const listsOf = (count) =>
        count > 3 ? makers.map((maker) => Array(count).fill(maker)) : argumentLists(count, makers);
      for (const kind of Object.keys(samples)) {
        if (self === samples[kind]) for (const list of listsOf(length)) yield [kind, TARGET, ...list];
        if (length > 0) for (const list of listsOf(length - 1)) yield [kind, self, ...list, TARGET];
      }
    }
  }

  function isWriter(write, kind) {
    const target = samples[kind]();
    const [before, keys] = [[...target.asArray()], Object.keys(target).length];
    try {
      write(target);
    } catch {
      return false;
    }
    const after = [...target.asArray()];
    return Object.keys(target).length === keys && after.every(Number.isFinite) && after.some((x, i) => x !== before[i]);
  }

  return candidates.flatMap((candidate) => {
    const { name, key, set } = candidate;
    for (const [kind, ...parts] of calls(candidate)) {
      const write = (target) => {
        const [self, ...args] = parts.map((part) => (part === TARGET ? target : part()));
        if (set) self[key] = args[0];
        else self[key](...args);
      };
      if (isWriter(write, kind)) return [{ name, kind, write }];
    }
    return [];
  });
}
