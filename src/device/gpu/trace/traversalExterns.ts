import { declareConstants, declareGather, pagesModule, type Pages } from "../../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../../shader/module.js";
import { Quads } from "../codec/layout.js";

export const acceptAnyHit: ShaderModule = wgsl("fn rtAnyHit(found: RtFound) -> bool { return true; }");

/** What the traversal needs beside `rtTlas` and `rtAnyHit`: the heap, and the size of its stack. */
export function traversalExterns(heap: Pages, stackSize: number): ShaderModule {
  const code =
    declareConstants("RT_", { stackSize }) + declareGather(heap, Quads.Pair) + declareGather(heap, Quads.Node);
  return { ...wgsl(code), imports: [pagesModule(heap, "read")] };
}
