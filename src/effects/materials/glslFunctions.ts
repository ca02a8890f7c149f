// fragment.wgsl, surfaceNormal.wgsl and signals.wgsl in GLSL. The comments are there.

export const fragmentGlsl = `
vec3 rtPosition;
vec3 rtNormal = vec3(0.0);
vec3 rtFaceNormal;
float rtHeight = 0.0;
vec3 rtFromEye;

void rtReadFace(float facing) {
  vec3 face = normalize(cross(normalize(dFdx(rtFromEye)), normalize(dFdy(rtFromEye)))) * facing;
  rtFaceNormal = dot(face, rtNormal) < -0.5 ? -face : face;
}

float rtGuessHeight() {
  float stride = length(dFdx(rtFromEye)) + length(dFdy(rtFromEye));
  float turn = length(dFdx(rtNormal)) + length(dFdy(rtNormal));
  return 0.5 * stride * min(length(rtNormal - rtFaceNormal) / max(turn, 1e-9), 64.0);
}

float rtPackNormal(vec3 normal) {
  vec3 n = normal / (abs(normal.x) + abs(normal.y) + abs(normal.z));
  vec2 folded = n.z < 0.0 ? (1.0 - abs(n.yx)) * (2.0 * step(0.0, n.xy) - 1.0) : n.xy;
  return dot(round(folded * 2047.0) + 2047.0, vec2(1.0, 4096.0));
}

float rtCenterDepth(mat4 toView, mat4 toClip, vec2 size) {
  vec3 point = (toView * vec4(rtFromEye, 0.0)).xyz;
  vec3 normal = (toView * vec4(rtFaceNormal, 0.0)).xyz;
  vec4 clip = toClip * vec4(point, 1.0);
  vec2 zoom = vec2(toClip[0].x, toClip[1].y);
  vec2 aside = (1.0 - 2.0 * fract((clip.xy / clip.w * 0.5 + 0.5) * size)) / size * clip.w / zoom;
  float slope = dot(normal, vec3((clip.xy / clip.w * toClip[2].w - toClip[2].xy) / zoom, 1.0));
  return point.z - dot(normal.xy, aside) * slope / (slope * slope + 1e-6);
}

vec4 rtPackSurface(float depth, float roughness, float flags) {
  float height = clamp(round((log2(max(rtHeight, 1e-12)) + 32.0) * 64.0), 0.0, 4095.0);
  float rest = flags + 16.0 * round(clamp(roughness, 0.0, 1.0) * 255.0) + 4096.0 * height;
  return vec4(depth, rtPackNormal(rtFaceNormal), rtPackNormal(rtNormal), rest);
}

float rtSpecularOcclusion(float occlusion, float cosine, float roughness) {
  return clamp(pow(max(cosine + occlusion, 1e-6), exp2(-16.0 * roughness * roughness - 1.0)) - 1.0 + occlusion, 0.0, 1.0);
}
`;

export const signalsGlsl = `
uniform highp sampler2D rtSurfaces;
uniform highp sampler2DArray rtSignals;
ivec2 rtTexel;

vec3 rtUnpackSurfaceNormal(float bits) {
  vec2 folded = vec2(int(bits) & 4095, int(bits) >> 12) / 2047.0 - 1.0;
  float z = 1.0 - abs(folded.x) - abs(folded.y);
  return normalize(vec3(folded - (2.0 * step(0.0, folded) - 1.0) * max(-z, 0.0), z));
}

float rtMismatch(ivec2 texel, float depth) {
  vec4 surface = texelFetch(rtSurfaces, texel, 0);
  float crease = dot(rtUnpackSurfaceNormal(surface.z), rtNormal) < 0.7 ? 0.03 * abs(depth) : 0.0;
  return surface.w > 0.0 ? abs(surface.x - depth) + crease : 1e30;
}

void rtFindTexel(vec4 clip, float depth) {
  ivec2 last = textureSize(rtSurfaces, 0) - 1;
  ivec2 center = clamp(ivec2((clip.xy / clip.w * 0.5 + 0.5) * vec2(last + 1)), ivec2(0), last);
  float best = rtMismatch(center, depth);
  rtTexel = best < 1e30 ? center : ivec2(-1);
  if (best <= 0.002 * abs(depth)) {
    return;
  }
  for (int i = 0; i < 9; i++) {
    ivec2 texel = clamp(center + ivec2(i % 3, i / 3) - 1, ivec2(0), last);
    float error = rtMismatch(texel, depth);
    if (error < best) {
      best = error;
      rtTexel = texel;
    }
  }
}

vec4 rtSignal(int layer, vec4 fallback) {
  return rtTexel.x < 0 ? fallback : texelFetch(rtSignals, ivec3(rtTexel, layer), 0);
}
`;
