import { NODE_WORDS, PRIMITIVE_WORDS } from "../../../bvh/layout.js";
import { declareConstants, declareGather, pagesModule, type Pages } from "../../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../../shader/module.js";

export const acceptAnyHit: ShaderModule = wgsl("fn rtAnyHit(found: RtFound) -> bool { return true; }");

/** What the traversal needs beside `rtTlas` and `rtAnyHit`: the heap, and the size of its stack. */
export function traversalExterns(heap: Pages, stackSize: number): ShaderModule {
  const gathers = [PRIMITIVE_WORDS, NODE_WORDS].map((words) => declareGather(heap, words / 4));
  return { ...wgsl(declareConstants("RT_", { stackSize }) + gathers.join("")), imports: [pagesModule(heap, "read")] };
}
