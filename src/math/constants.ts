// Hot loops read these. Compilers write an enum's members out as literals, whereas a `const` that is imported or
// bundled stays a variable, and costs a load and a type check at every use.

/** A loose box is minimum x, maximum x, minimum y and so on, as a node's planes are. */
export enum Box {
  Floats = 6,
}

/** Every word index is below 2^30. Masking one tells the compiler so, and sums with it then need no overflow check. */
export enum Index {
  Mask = 2 ** 30 - 1,
}

/** Bounds on rounding errors. */
export enum Rounding {
  /** Relative, and generous for a few operations on doubles. */
  Double = 2 ** -44,
  /** Relative, of a store to f32. */
  Float = 2 ** -24 + 2 ** -30,
  /** Absolute, of a store to f32 near zero, even where subnormals are flushed. */
  TinyFloat = 2 ** -126,
  /** A box that grew by less than this is still within the range of f32. */
  NearOverflow = 2 ** 100,
}
