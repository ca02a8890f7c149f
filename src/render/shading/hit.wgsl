// From a hit to the surface that is there.

import "./anyHit.wgsl";

struct RtHit {
  // Already lifted off the surface: rays may start here.
  position: vec3f,
  lift: f32,
  // All on the side that the ray came from. The smooth normal has no map.
  geometricNormal: vec3f,
  smoothNormal: vec3f,
  normal: vec3f,
  uv: vec4f,
  base: vec3f,
  metallic: f32,
  roughness: f32,
  // Of the dielectric part.
  f0: vec3f,
  f90: f32,
  emission: vec3f,
  // The pdf of rtSampleEmitters for this point, per area.
  emitterPdf: f32,
  isFront: bool,
  isOneSided: bool,
  group: u32,
  material: u32,
  // The material's factors for lights and for the environment.
  lightScale: f32,
  environmentScale: f32,
  // It adds its lights up in gamma space.
  isGamma: bool,
}

// The width of the cone of the ray that is being shaded, at its origin, and its growth for each unit of length.
var<private> rtCone: vec2f;

fn rtUnpackNormal(word: u32) -> vec3f {
  let p = unpack2x16snorm(rtTableWord(word));
  let z = 1.0 - abs(p.x) - abs(p.y);
  return normalize(vec3f(p + select(vec2f(min(z, 0.0)), vec2f(max(-z, 0.0)), p < vec2f()), z));
}

fn rtNormalizeOr(v: vec3f, fallback: vec3f) -> vec3f {
  let scaled = v / max(rtMax3(abs(v)), 1e-37);
  return select(fallback, normalize(scaled), dot(scaled, scaled) > 0.5);
}

fn rtTriangleFrame(corners: mat3x3f) -> mat3x3f {
  let tangent = rtNormalizeOr(corners[1] - corners[0], vec3f());
  let normal = rtNormalizeOr(cross(tangent, corners[2] - corners[0]), vec3f());
  return mat3x3f(tangent, cross(normal, tangent), normal);
}

fn rtRestPosition(word: u32) -> vec3f {
  return vec3f(rtTablePair(word), bitcast<f32>(rtTableWord(word + 2u)));
}

// The triangle of a hit.
struct RtTriangle {
  group: RtGroup,
  point: RtPoint,
  // In the space of the BLAS.
  corners: mat3x3f,
  toWorld: mat4x3f,
  // In the world.
  edges: mat2x3f,
}

fn rtLinearPart(m: mat4x3f) -> mat3x3f {
  return mat3x3f(m[0], m[1], m[2]);
}

fn rtTriangleOf(found: RtFound) -> RtTriangle {
  let group = rtGroup(rtGroupOf(found));
  let material = rtMaterial(group.material);
  let point = rtPointOf(group, rtLoadPrimitiveIndex(found.record), found.barycentrics, (material.maps | material.layers) != 0u);
  let corners = rtLoadCorners(found.record);
  let toWorld = transpose(rtLoadRows(found.instance));
  return RtTriangle(group, point, corners, toWorld, rtLinearPart(toWorld) * mat2x3f(corners[1] - corners[0], corners[2] - corners[0]));
}

// Interpolates the directions that are packed at these words, in the space of the mesh. Those of a posed triangle get the
// rotation from its rest pose to its current one.
fn rtVertexDirection(triangle: RtTriangle, at: vec3u) -> vec3f {
  let point = triangle.point;
  let direction = mat3x3f(rtUnpackNormal(at.x), rtUnpackNormal(at.y), rtUnpackNormal(at.z)) * point.weights;
  if ((point.format & RT_VERTEX_REST_POSITION) == 0u) {
    return direction;
  }
  let rest = rtAttributeAt(point, RT_VERTEX_REST_POSITION);
  return rtTriangleFrame(triangle.corners) * (direction * rtTriangleFrame(mat3x3f(rtRestPosition(rest.x), rtRestPosition(rest.y), rtRestPosition(rest.z))));
}

// The directions of a map's x and y on the front of the surface, scaled by `axes`. They are the vertices' tangents, which
// take no signs from it, or else Babylon's cotangent frame, from the triangle's edges in place of the screen's derivatives.
fn rtTangentFrame(triangle: RtTriangle, hit: RtHit, map: RtMap, axes: vec2f) -> mat2x3f {
  let point = triangle.point;
  var frame: mat2x3f;
  var scale = axes;
  if ((point.format & RT_VERTEX_TANGENT) != 0u) {
    // A tangent is a vertex's last word, and its lowest bit is the bitangent's sign.
    let at = point.vertices + ((point.format >> RT_VERTEX_SIZE_SHIFT) - 1u);
    let tangent = rtVertexDirection(triangle, at);
    let bitangent = cross(rtVertexDirection(triangle, point.vertices), tangent) * select(1.0, -1.0, (rtTableWord(at.x) & 1u) != 0u);
    // A merged mesh's own transform is the inverse transpose of what turns its normals.
    let m = triangle.group.normalMatrix;
    let cofactors = mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    frame = rtLinearPart(triangle.toWorld) * cofactors * mat2x3f(tangent, bitangent) * sign(dot(m[0], cofactors[0]));
    scale = abs(axes);
  } else {
    let edges = triangle.edges;
    let normal = select(-hit.smoothNormal, hit.smoothNormal, hit.isFront);
    let isSecond = ((map.flags >> RT_MAP_FIELD_IS_SECOND_UV) & 1u) != 0u;
    let uvs = rtCornerUvs(point, select(RT_VERTEX_UV, RT_VERTEX_SECOND_UV, isSecond));
    let duals = mat2x3f(cross(edges[1], normal), cross(normal, edges[0])) * sign(dot(cross(edges[0], edges[1]), normal));
    frame = duals * transpose(mat2x2f(uvs[1] - uvs[0], uvs[2] - uvs[0])) * mat2x2f(map.toU.xy, map.toV.xy);
  }
  scale /= max(max(length(frame[0]), length(frame[1])), 1e-30);
  return mat2x3f(frame[0] * scale.x, frame[1] * scale.y);
}

fn rtMappedNormal(triangle: RtTriangle, hit: RtHit, map: RtMap, axes: vec2f) -> vec3f {
  let texel = 2.0 * rtSampleAtlas(map, hit.uv).xyz - 1.0;
  let tilt = rtTangentFrame(triangle, hit, map, axes) * texel.xy;
  return rtNormalizeOr(select(-tilt, tilt, hit.isFront) + hit.smoothNormal * texel.z, hit.smoothNormal);
}

// A normal that faces away from the viewer has no lobe to reflect into.
fn rtFacing(normal: vec3f, view: vec3f) -> vec3f {
  return normalize(normal + view * max(0.01 - dot(normal, view), 0.0));
}

// For both sets: the least distance in texture coordinates that a cone of this width covers. The pixels' and the lobes' own
// samples filter the rest.
fn rtConeInUv(triangle: RtTriangle, width: f32) -> vec2f {
  let first = rtCornerUvs(triangle.point, RT_VERTEX_UV);
  let second = rtCornerUvs(triangle.point, RT_VERTEX_SECOND_UV);
  let areas = vec2f(determinant(mat2x2f(first[1] - first[0], first[2] - first[0])), determinant(mat2x2f(second[1] - second[0], second[2] - second[0])));
  return width * sqrt(abs(areas) / max(length(cross(triangle.edges[0], triangle.edges[1])), 1e-30));
}

// The base texture times the colours of the vertices and of the instance, in linear light.
fn rtTint(group: RtGroup, material: RtMaterial, point: RtPoint, thinIndex: u32) -> vec3f {
  var color = rtVertexColor(point, group.flags).rgb * group.color.rgb * rtThinColor(group, thinIndex).rgb;
  if ((material.flags & RT_MATERIAL_GAMMA) != 0u) {
    color = select(pow(max(color, vec3f(1e-10)), vec3f(2.2)), vec3f(), color <= vec3f());
  }
  return color * rtSampleMap(material, RT_MAP_BASE, point.uv).rgb;
}

fn rtEmission(material: RtMaterial, point: RtPoint, tint: vec3f) -> vec3f {
  let emission = material.emission * rtSampleMap(material, RT_MAP_EMISSION, point.uv).rgb;
  return max(emission, vec3f()) * select(vec3f(1.0), tint, (material.flags & RT_MATERIAL_EMISSION_TINTED) != 0u);
}

fn rtEmitterPdf(material: RtMaterial) -> f32 {
  return rtLuminance(material.emission) / rtTables.emitterPower;
}

// What all points of a hit group have in common.
fn rtHitOnGroup(group: u32) -> RtHit {
  var hit: RtHit;
  hit.group = group;
  hit.material = rtGroup(group).material;
  let material = rtMaterial(hit.material);
  hit.lightScale = material.lightScale;
  hit.environmentScale = material.environmentScale;
  hit.isGamma = (material.flags & RT_MATERIAL_GAMMA) != 0u;
  return hit;
}

// Without `isDetailed`, normals are flat and roughness is not textured, which is enough for a diffuse bounce.
fn rtDescribeHit(found: RtFound, direction: vec3f, isDetailed: bool) -> RtHit {
  var hit = rtHitOnGroup(rtGroupOf(found));
  let triangle = rtTriangleOf(found);
  let group = triangle.group;
  let material = rtMaterial(group.material);
  let point = triangle.point;
  let corners = triangle.corners;
  let linear = rtLinearPart(triangle.toWorld);
  let edges = triangle.edges;
  let flat = rtNormalizeOr(cross(rtNormalizeOr(edges[0], vec3f()), edges[1]), -direction);
  hit.geometricNormal = select(flat, -flat, dot(flat, direction) > 0.0);
  hit.normal = hit.geometricNormal;
  hit.isFront = rtIsFront(found);
  let reach = mat3x3f(abs(linear[0]), abs(linear[1]), abs(linear[2])) * abs(corners[0]);
  let error = (dot(reach, abs(flat)) + rtMax3(max(abs(edges[0]), abs(edges[1])))) * RT_ROUNDING;
  let onSurface = triangle.toWorld * vec4f(corners[0] + mat2x3f(corners[1] - corners[0], corners[2] - corners[0]) * found.barycentrics, 1.0);
  hit.lift = rtLiftAt(onSurface, flat, error);
  hit.position = onSurface + hit.geometricNormal * hit.lift;
  hit.smoothNormal = hit.normal;
  hit.uv = point.uv;

  if (isDetailed) {
    if ((material.maps | material.layers) != 0u) {
      rtUvFootprint = rtConeInUv(triangle, rtCone.x + rtCone.y * found.t);
    }
    if ((point.format & RT_VERTEX_NORMAL) != 0u) {
      let inverse = rtLoadRows(found.instance + RT_INSTANCE_INVERSE);
      let normal = rtNormalizeOr((inverse * (group.normalMatrix * rtVertexDirection(triangle, point.vertices))).xyz, flat);
      let agreement = dot(normal, hit.geometricNormal);
      // Flattening a mesh can leave a normal in its plane.
      hit.smoothNormal = select(normal * sign(agreement), hit.geometricNormal, abs(agreement) < 1e-3);
    }
    hit.normal = hit.smoothNormal;
    if ((material.maps & (1u << RT_MAP_NORMAL)) != 0u) {
      hit.normal = rtMappedNormal(triangle, hit, rtMap(material, RT_MAP_NORMAL), material.normalScale);
    }
    hit.normal = rtFacing(hit.normal, -direction);
  }

  let tint = rtTint(group, material, point, rtThinIndex(found));
  hit.base = saturate(material.base * tint);
  hit.metallic = saturate(material.metallic);
  hit.roughness = saturate(material.roughness);
  if (isDetailed) {
    let texel = rtSampleChannel(material, RT_MAP_ROUGHNESS, point.uv);
    let isGloss = (material.flags & RT_MATERIAL_GLOSS_MAP) != 0u;
    hit.roughness = select(hit.roughness * texel, 1.0 - (1.0 - hit.roughness) * texel, isGloss);
    hit.metallic *= rtSampleChannel(material, RT_MAP_METALLIC, point.uv);
  }
  hit.f0 = saturate(material.f0);
  hit.f90 = saturate(material.f90);
  hit.isOneSided = (group.flags & RT_GROUP_ONE_SIDED) != 0u;
  if (hit.isFront || !hit.isOneSided) {
    hit.emission = rtEmission(material, point, tint);
  }
  if ((group.flags & RT_GROUP_SAMPLED_EMITTER) != 0u && rtTables.emitterCount > 0u) {
    hit.emitterPdf = rtEmitterPdf(material);
  }
  return hit;
}

// Where a ray may start that is reflected, or goes through.
fn rtOriginToward(hit: RtHit, isThrough: bool) -> vec3f {
  return hit.position - hit.geometricNormal * select(0.0, 2.0 * hit.lift, isThrough);
}

// A hit on a huge triangle may be lifted right out of a small room, so this steps back along the ray instead.
fn rtPulledBack(hit: RtHit, ray: RayDescriptor, t: f32) -> vec3f {
  let lift = distance(hit.position, ray.origin + t * ray.direction);
  let back = min(lift / max(-dot(hit.geometricNormal, ray.direction), 1e-6), 0.5 * t);
  return select(hit.position, ray.origin + (t - back) * ray.direction, lift > 0.002 * t);
}
