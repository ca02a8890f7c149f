declare module "*.wgsl" {
  const module: import("./shader/module.js").ShaderModule;
  export default module;
}

declare module "*.wgsl?raw" {
  const source: string;
  export default source;
}

/** The entry and everything it imports, as one self-contained classic script. */
declare module "*?bundle" {
  const source: string;
  export default source;
}
