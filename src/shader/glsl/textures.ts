// WGSL's texture functions in GLSL ES 3.00.
import { call, vector, VOID, type Value } from "./types.js";

const cast = (scalar: "float" | "int", ...values: Value[]): Value => {
  const type = vector(
    scalar,
    values.reduce((rows, { type }) => rows + type.rows!, 0),
  );
  return call(type.glsl, values, type);
};

/** Null if GLSL has nothing for the function with these arguments. */
export function textureFunction(name: string, [texture, ...rest]: Value[]): Value | null {
  if (texture.type.rows) {
    // A storage texture is the fragment's output, so it can only write its own texel.
    return name === "textureStore" && rest.length === 2
      ? { code: `${texture.code} = ${rest[1].code}`, type: VOID }
      : null;
  }
  const texel = vector(texture.type.scalar!, 4);
  const takeCoordinates = (scalar: "float" | "int"): Value =>
    cast(scalar, ...rest.splice(0, texture.type.glsl.endsWith("Array") ? 2 : 1));
  const size = (level: string): string => `textureSize(${texture.code}, ${level})`;
  switch (name) {
    case "textureDimensions":
      return { code: `uvec2(${size(rest[0] ? cast("int", rest[0]).code : "0")})`, type: vector("uint", 2) };
    case "textureNumLevels":
      // GLSL cannot ask. Only whole chains of mipmaps are in use.
      return { code: `uint(log2(float(max(${size("0")}.x, ${size("0")}.y)) + 0.5) + 1.0)`, type: vector("uint") };
    case "textureLoad":
      return call("texelFetch", [texture, takeCoordinates("int"), cast("int", rest[0])], texel);
    case "textureSample":
    case "textureSampleLevel": {
      // The sampler is part of the texture.
      rest.shift();
      const at = takeCoordinates("float");
      const level = name === "textureSampleLevel" ? [cast("float", rest.shift()!)] : [];
      const glsl = `texture${level.length > 0 ? "Lod" : ""}${rest.length > 0 ? "Offset" : ""}`;
      return call(glsl, [texture, at, ...level, ...rest], texel);
    }
    default:
      return null;
  }
}
