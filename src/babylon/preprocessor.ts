/**
 * Makes our shader code safe from Babylon's preprocessor. That splits lines at semicolons, even inside a comment, and in
 * WGSL replaces a define's name inside longer names, so that a shader's own MAX_DEPTH would break RT_MAX_DEPTH.
 */
export function guardFromPreprocessor(code: string): string {
  return code.replace(/\/\/.*/g, "").replace(/\bRT_\w+/g, (name) => name.toLowerCase());
}
