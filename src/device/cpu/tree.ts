export { Tree } from "../../bvh/tree.js";
