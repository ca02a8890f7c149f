// What a .babylon file holds under `rayTracing`. Every release reads all that earlier ones wrote.
import type { MeshOptions } from "../scene/meshEntry.js";

/** Raise it when a field changes its meaning. A new field or effect needs no new version. */
export const SETTINGS_VERSION = 1;

/** A node's id, and how many with that id come before it in the file: Babylon's ids need not be unique. */
export type NodeKey = [id: string, repeat: number];

export interface StoredEffect {
  /** The effect's class. */
  type: string;
  settings: Record<string, unknown>;
  /** Present if a `RayTracedLighting` made it. */
  isAutomatic?: true;
  /** Shadows only. Every mesh casts but for `exceptions`, or none does but for them. */
  shadows?: {
    light: NodeKey;
    /** Among the lights of `light`, which is then a clustered container. */
    member?: NodeKey;
    castsByDefault: boolean;
    exceptions: NodeKey[];
  };
}

export interface StoredSettings {
  version: number;
  /** Absent if it is the default. */
  targetFrameRate?: number;
  effects: StoredEffect[];
  /** The meshes whose options are not the default. */
  meshes: { mesh: NodeKey; options: MeshOptions }[];
}

/** The key of each of a file's lights, or of its meshes, given in the file's order. */
export function keyNodes<T extends { id: string }>(nodes: T[]): [T, NodeKey][] {
  const counts = new Map<string, number>();
  return nodes.map((node) => {
    const repeat = counts.get(node.id) ?? 0;
    counts.set(node.id, repeat + 1);
    return [node, [node.id, repeat]];
  });
}
