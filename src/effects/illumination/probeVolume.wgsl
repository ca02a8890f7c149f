// The volume of probes, as kernels bind it.

import { probeConstants } from "./probeConstants.js";

var<uniform> rtVolumeQuads: array<vec4f, RT_PROBE_VOLUME_QUADS>;

fn rtVolume(quad: u32) -> vec4f {
  return rtVolumeQuads[quad];
}
