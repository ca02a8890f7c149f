// Reads DXR's vertex formats from the input arena, as the bits of the correctly rounded floats.

import { planRecords } from "./plan.js";
extern inputsLoad;

// A field that does not cross a word, `bit` bits after the byte at `offset`.
fn readBits(offset: u32, bit: u32, count: u32) -> u32 {
  let position = (offset % 4u) * 8u + bit;
  return extractBits(inputsLoad(offset / 4u + position / 32u), position % 32u, count);
}

// unpack2x16float may flush subnormals and need not keep NaN.
fn halfToFloat(half: u32) -> u32 {
  let exponent = (half >> 10u) & 31u;
  let fraction = half & 1023u;
  let normal = (select(exponent + 112u, 255u, exponent == 31u) << 23u) | (fraction << 13u);
  return select(normal, bitcast<u32>(f32(fraction) * 0x1p-24f), exponent == 0u) | ((half >> 15u) << 31u);
}

// value / (2^bits - 1) is the bits of value repeated for ever, so it can be rounded exactly, unlike WGSL's division.
fn unormToFloat(value: u32, bits: u32) -> u32 {
  if (value == 0u) {
    return 0u;
  }
  let leadingZeros = countLeadingZeros(value);
  var pattern = value << leadingZeros;
  for (var filled = bits; filled < 32u; filled *= 2u) {
    pattern |= pattern >> filled;
  }
  let significand = (pattern >> 8u) + ((pattern >> 7u) & 1u);
  return ((157u - bits - leadingZeros) << 23u) + significand;
}

fn snormToFloat(value: u32, bits: u32) -> u32 {
  let signedValue = extractBits(bitcast<i32>(value), 0u, bits);
  let magnitude = min(u32(abs(signedValue)), (1u << (bits - 1u)) - 1u);
  return unormToFloat(magnitude, bits - 1u) | select(0u, 0x80000000u, signedValue < 0);
}

fn readComponent(geometry: Geometry, offset: u32, component: u32) -> u32 {
  if (component >= geometry.components) {
    return 0u;
  }
  let value = readBits(offset, component * geometry.bits, geometry.bits);
  if (geometry.encoding == ENCODING_UNORM) {
    return unormToFloat(value, geometry.bits);
  }
  if (geometry.encoding == ENCODING_SNORM) {
    return snormToFloat(value, geometry.bits);
  }
  return select(value, halfToFloat(value), geometry.bits == 16u);
}

fn readFloats(offset: u32) -> vec3u {
  return vec3u(inputsLoad(offset / 4u), inputsLoad(offset / 4u + 1u), inputsLoad(offset / 4u + 2u));
}

fn readPosition(geometry: Geometry, vertex: u32) -> vec3u {
  let offset = geometry.elements + vertex * geometry.stride;
  if (geometry.bits == 32u && geometry.components == 3u) {
    return readFloats(offset);
  }
  return vec3u(readComponent(geometry, offset, 0u), readComponent(geometry, offset, 1u), readComponent(geometry, offset, 2u));
}
