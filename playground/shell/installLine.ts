/** The command that installs what a demo's file imports. */
export function installLineOf(source: string): string {
  const packages = [...source.matchAll(/^(?:import|\}) [^"]*"(@babylonjs\/\w+)/gm)].map(([, name]) => name);
  return `npm install babylon-raytracing ${[...new Set(packages)].sort().join(" ")}`;
}
