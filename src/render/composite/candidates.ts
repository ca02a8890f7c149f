import { isGeneric } from "../../babylon/material/kind.js";
import type { Language } from "../backend/backend.js";
import { addsVarying, type Variant } from "./injection.js";
import type { MaterialEffect, MaterialTarget } from "./materialCode.js";
import type { MaterialLinker } from "./materialLinker.js";
import type { Refusal } from "./variantCompiler.js";

/** One way of putting effects into a shader. */
export interface Candidate {
  readonly variant: Variant;
  readonly techniques: readonly MaterialEffect[];
  /** Whether it has every effect that applies. */
  readonly isWhole: boolean;
  /** Present if it is known not to work without trying. */
  readonly refusal?: Refusal;
}

export interface CandidateSource {
  readonly active: readonly MaterialEffect[];
  readonly linker: MaterialLinker;
  readonly backend: { readonly language: Language };
}

const NEEDS_WGSL: Refusal = { reason: "it must be in WGSL to get shadows when blended or in a mirror", isError: false };

/** Every subset but the empty one: the largest first, and of those the ones that keep the earliest items. */
function subsetsOf<T>(items: readonly T[]): T[][] {
  const subsets = items.reduceRight<T[][]>((rest, item) => [...rest.map((one) => [item, ...one]), ...rest], [[]]);
  return subsets.sort((a, b) => b.length - a.length).slice(0, -1);
}

/** From all effects down to one, each first in full and then lean. Only the first is made unless it is refused. */
export function* listCandidates(
  { active, linker, backend }: CandidateSource,
  target: MaterialTarget,
  isDisplaced: boolean,
  isSurface: boolean,
): Generator<Candidate> {
  const { family, language, mesh } = target;
  const lightCount = family === "catcher" && !isSurface ? target.lights.length : undefined;
  const shader = { family, language, isDisplaced, isLean: false, isGeneric: isGeneric(target.material), lightCount };
  if (isSurface) {
    const variant = { ...shader, code: { readsShape: true }, surface: { isApproximate: mesh.isBlocked } };
    for (const isLean of [false, true]) yield { variant: { ...variant, isLean }, techniques: [], isWhole: true };
    return;
  }
  const offers = active.flatMap((technique) => {
    const code = technique.materialCode(target);
    return code ? { technique, code } : [];
  });
  for (const subset of subsetsOf(offers)) {
    const tracesRays = subset.some(({ code }) => code.tracesRays);
    const common = { techniques: subset.map(({ technique }) => technique), isWhole: subset.length === offers.length };
    if (tracesRays && language !== backend.language) {
      yield { ...common, variant: { ...shader, code: {} }, refusal: NEEDS_WGSL };
      continue;
    }
    const codes = subset.map(({ code }) => code);
    const variant = { ...shader, code: linker.linkAll(codes, language) };
    yield { ...common, variant };
    if (addsVarying(variant)) yield { ...common, variant: { ...variant, isLean: true } };
  }
}
