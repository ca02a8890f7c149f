// The largest half float, rounded down.
const RT_MAX_HALF: f32 = 65000.0;
