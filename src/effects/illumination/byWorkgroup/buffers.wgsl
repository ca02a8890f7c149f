// The probes' records, and the rays of a batch.

import "../probeBatch.wgsl";

var<storage, read_write> probes: array<Probe>;
var<storage, read_write> rays: array<ProbeRay>;

fn loadProbe(index: u32) -> Probe {
  return probes[index];
}
