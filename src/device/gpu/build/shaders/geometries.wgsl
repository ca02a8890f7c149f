// The geometries of a job, as the plan lists them.

import { planRecords } from "./plan.js";

fn geometryAt(job: Job, index: u32) -> Geometry {
  return loadGeometry(job.inputs + index * GEOMETRY_WORDS);
}

fn findGeometry(job: Job, ordinal: u32) -> Geometry {
  var low = 0u;
  var high = job.geometryCount;
  while (high - low > 1u) {
    let middle = (low + high) / 2u;
    if (geometryAt(job, middle).firstOrdinal <= ordinal) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return geometryAt(job, low);
}
