// What a shadow ray keeps of its light through the glass and the translucent sheets that it has crossed.
// A smooth sheet lets any light straight through, by the same weight as a path. Lights, which no path can find, pass
// rough glass, solid glass and translucent sheets in that way too.

import "./describe.wgsl";
import "./interface.wgsl";

// `start` is the absorption of the medium that the ray starts in.
fn rtCrossDeferred(ray: RayDescriptor, start: vec3f) -> RtCrossing {
  var passed = vec3f(1.0);
  var isBent = false;
  // The crossings are in no order, so the optical depth is summed as exits minus entries.
  var depth = vec3f();
  var absorption = start;
  rtUvFootprint = vec2f();
  for (var i = 0u; i < rtDeferredCount && rtMax3(passed) > 0.0; i++) {
    let found = rtDeferred[i].found;
    let hit = rtDescribeHit(found, ray.direction, true);
    let at = rtMaterial(hit.material).layers;
    var source = RtLayerSource(at, loadRtLayerRecord(at), hit.uv);
    source.record.layers &= RT_SCENE_PASSED_LAYERS;
    let layers = rtDescribeLayers(source, found, hit, -ray.direction, source.record.ior);
    var own = select(vec3f(), layers.translucency, rtIsLightRay);
    if (rtHasLayer(layers.present, RT_LAYER_GLASS)) {
      let glass = layers.glass;
      if (rtIsLightRay || select(glass.alpha <= RT_UNBENT_ALPHA, rtIsClear(glass), glass.isThin)) {
        own += rtPassedBy(glass, layers.base);
      }
      if (!glass.isThin) {
        let entered = select(-1.0, 1.0, hit.isFront) * source.record.absorption;
        depth -= entered * found.t;
        absorption += entered;
        isBent = !rtIsLightRay;
      }
    }
    passed *= mix(vec3f(1.0), own, rtDeferred[i].opacity) * f32(at != 0u);
  }
  passed *= exp(-max(depth + max(absorption, vec3f()) * select(ray.tMax, 0.0, ray.tMax >= RT_FAR), vec3f()));
  return RtCrossing(select(passed, vec3f(), isBent), select(vec3f(), passed, isBent));
}
