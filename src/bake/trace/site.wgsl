import "./packNormal.wgsl";
import "./sites.wgsl";

struct Site {
  // Lifted off the surface.
  position: vec3f,
  // The word of `surfaces` that has its hit group, whose number may change. PROBE, or NO_SITE if it has none in this round.
  part: u32,
  faceNormal: vec3f,
  normal: vec3f,
  terminatorOffset: vec3f,
}

const NO_SITE: u32 = 0xfffffffdu;

fn storeSite(item: u32, site: Site) {
  let offset = site.terminatorOffset;
  sites[quadOf(item)] = vec4u(bitcast<vec3u>(site.position), site.part);
  sites[quadOf(item) + 1u] = vec4u(packNormal(site.faceNormal), packNormal(site.normal), packNormal(offset), bitcast<u32>(length(offset)));
}

fn loadSite(item: u32) -> Site {
  let first = sites[quadOf(item)];
  let second = sites[quadOf(item) + 1u];
  return Site(bitcast<vec3f>(first.xyz), first.w, unpackNormal(second.x), unpackNormal(second.y), unpackNormal(second.z) * bitcast<f32>(second.w));
}
