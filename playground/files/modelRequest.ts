import type { FileSet } from "./fileSet.js";

/** A model to load. */
export interface ModelRequest {
  file: File;
  /** It, and all that came with it. */
  files: FileSet;
  /** Collects what the user should know about a model that loads all the same. */
  notes: Set<string>;
}
