// Turns adapting off by default, so that pictures do not depend on the clock. A test of adapting sets its own rate.
import { frameRateDefaults } from "../../src/runtime/frameRate.js";

frameRateDefaults.target = 0;
