const parameters = new URLSearchParams(location.search);

/** The one of `choices` that the URL names, in any case. */
export function choiceParameter<T extends string>(name: string, choices: readonly T[]): T | undefined {
  return choices.find((choice) => choice.toLowerCase() === parameters.get(name)?.toLowerCase());
}

/** A whole number from the URL, from 1 to `maximum`. */
export function countParameter(name: string, fallback: number, maximum: number): number {
  const count = Math.floor(Number(parameters.get(name)));
  return count >= 1 ? Math.min(count, maximum) : fallback;
}
