export { writeInverses } from "../../bvh/instances.js";
