import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { MeshBuilder } from "@babylonjs/core/Meshes/meshBuilder.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { RayTracedCharacterController } from "../../src/pure.js";
import { seededRandom } from "../support/random.js";
import { createScene } from "../support/scenes.js";

// The default character is 1.8 tall and 0.3 in radius, and climbs 0.3 and 45 degrees.
const TICK = 1 / 60;
const DEGREE = Math.PI / 180;
const v = (x = 0, y = 0, z = 0) => new Vector3(x, y, z);

let scene, rt, floor;
beforeEach(() => {
  scene = createScene();
  rt = scene.enableRayTracing();
  floor = MeshBuilder.CreateGround("floor", { width: 80, height: 80, subdivisions: 16 }, scene);
});
afterEach(() => scene.getEngine().dispose());

function block(min, max, options = {}) {
  const [width, height, depth] = max.subtract(min).asArray();
  const box = MeshBuilder.CreateBox("block", { width, height, depth, ...options }, scene);
  box.position = Vector3.Center(min, max);
  return box;
}

/** A sheet that rises along x, through (x, y, 0). */
function ramp(degrees, x = 1, y = 0) {
  const sheet = MeshBuilder.CreateGround("ramp", { width: 40, height: 40, subdivisions: 30 }, scene);
  sheet.position.set(x, y, 0);
  sheet.rotation.z = degrees * DEGREE;
  return sheet;
}

const create = (options = {}) => new RayTracedCharacterController(rt, options);

function walk(character, velocity, seconds, onTick = () => {}, tick = TICK) {
  for (let i = Math.round(seconds / tick); i > 0; i--) {
    onTick();
    character.update(velocity, tick);
  }
  return character.position;
}

function expectAt(position, x, y, z = 0) {
  expect(Vector3.Distance(position, v(x, y, z)), `${position.asArray()}`).toBeLessThan(0.003);
}

/** Walks, and returns the greatest height of the feet. */
function peakOf(character, velocity, seconds, onTick = () => {}) {
  let peak = -Infinity;
  walk(character, velocity, seconds, () => (onTick(), (peak = Math.max(peak, character.position.y))));
  return peak;
}

describe("on level ground", () => {
  it("falls by the law of gravity, lands, and walks over seams at its full speed", () => {
    const character = create({ position: v(0, 5, 0) });
    expectAt(walk(character, v(), 0.5), 0, 5 - 9.81 / 8);
    expect(character.isGrounded || character.jump(3)).toBe(false);
    expectAt(walk(character, v(3, 9, 4), 3), 9, 0, 12);
    expectAt(character.velocity, 3, 0, 4);
    expect(character.ground.pickedMesh === floor).toBe(true);
    expect(character.jump(5)).toBe(true);
    expect(peakOf(character, v(), 1.5)).toBeCloseTo(25 / 2 / 9.81, 2);
  });

  it("slides along a wall, rests in a sharp corner, and passes through nothing at any speed", () => {
    const wall = Object.assign(MeshBuilder.CreatePlane("", { size: 60 }, scene), { position: v(0, 0, 1) });
    const character = create();
    expectAt(walk(character, v(1, 0, 2), 2), 2, 0, 0.7);
    expect(character.contacts.some(({ pickedMesh }) => pickedMesh === wall)).toBe(true);
    Object.assign(wall.clone(), { position: v(6, 0, 1), rotation: v(0, -20 * DEGREE, 0) });
    const corner = 6 - 0.3 / Math.tan(10 * DEGREE);
    expectAt(walk(character, v(3), 2), corner, 0, 0.7);
    character.move(v(1e4, -1e4, 10));
    expectAt(character.position, corner, 0, 0.7);
  });

  it("stops at a ceiling, and fits under one only when it crouches", () => {
    block(v(-1, 2.2, -1), v(1, 3, 1));
    block(v(2, 1.7, -1), v(3, 3, 1));
    const character = create();
    character.update(v(), TICK);
    character.jump(8);
    let bumps = 0;
    expect(peakOf(character, v(), 0.45, () => (bumps += character.hitsCeiling))).toBeCloseTo(0.4);
    expect([bumps, character.isGrounded]).toEqual([1, true]);
    expectAt(walk(character, v(2), 2), 2 - Math.sqrt(0.3 ** 2 - 0.2 ** 2), 0);
    character.height = 1.2;
    expect(walk(character, v(2), 1).x).toBeGreaterThan(3.7);
  });
});

describe("steps", () => {
  it.each([
    [0.05, TICK],
    [3, TICK],
    [8, 0.25],
  ])("are climbed up to the limit, at %f units a second", (speed, tick) => {
    const step = block(v(0.32, -1, -5), v(30, 0, 5));
    for (const [rise, stepHeight] of [
      [0.15, 0.3],
      [0.3, 0.3],
      [0.32, 0.3],
      [0.5, 0.5],
      [0.52, 0.5],
      [0.15, 0.12],
    ]) {
      // prettier-ignore
      step.position.y = rise - 0.5;
      const { x, y } = walk(create({ stepHeight }), v(speed), Math.max(0.5, 0.4 / speed), undefined, tick);
      expect(y, `${rise} under ${stepHeight}`).toBeCloseTo(rise <= stepHeight ? rise : 0);
      expect(x > 0.32).toBe(rise <= stepHeight);
    }
  });

  it.each([
    [0.17, 0.28, TICK],
    [0.25, 0.2, TICK],
    [0.17, 0.28, 0.2],
  ])("of %f by %f lead up and down along a wall, with no loss of speed or ground", (rise, tread, tick) => {
    for (let i = 0; i < 8; i++) block(v(1 + i * tread, 0, -2), v(9, (i + 1) * rise, 2));
    block(v(-9, 0, 0.3), v(9, 9, 1)).rotation.x = 1e-5;
    const character = create();
    const check = () => expect(character.isGrounded).toBe(true);
    character.move(v());
    expectAt(walk(character, v(2, 0, 0.5), 2, check, tick), 4, 8 * rise);
    expectAt(walk(character, v(-2, 0, 0.5), 2, check, tick), 0, 0);
  });

  it.each([-5, 5])("lead up and down along a wall that leans by %i degrees", (degrees) => {
    for (let i = 0; i < 4; i++) block(v(1 + i * 0.28, 0, -2), v(9, (i + 1) * 0.17, 2));
    block(v(-9, -3, 0.5), v(9, 3, 1)).rotation.x = degrees * DEGREE;
    const character = create();
    character.move(v());
    const check = () => expect(character.isGrounded).toBe(true);
    expect(walk(character, v(1, 0, 1), 3, check).y).toBeCloseTo(4 * 0.17);
    expect(walk(character, v(-1, 0, 1), 3, check).y).toBeCloseTo(0);
  });

  it("may be round or thin, but need headroom", () => {
    const pipe = MeshBuilder.CreateCylinder("", { diameter: 0.28, height: 9 }, scene);
    Object.assign(pipe, { position: v(1, 0.14), rotation: v(90 * DEGREE) });
    Object.assign(MeshBuilder.CreatePlane("", { size: 4 }, scene), {
      position: v(2, -1.75),
      rotation: v(0, 90 * DEGREE),
    });
    block(v(3, 0, -2), v(5, 0.25, 2));
    block(v(2.8, 1.9, -2), v(5, 3, 2));
    expect(walk(create(), v(0.8), 5).x).toSatisfy((x) => x > 2.6 && x < 2.9);
  });
});

describe("in one update it goes little farther than it was asked to", () => {
  function longestStride(character, velocity, seconds) {
    let longest = 0;
    character.move(v());
    walk(character, velocity, seconds, () => {
      expect(character.isGrounded).toBe(true);
      longest = Math.max(longest, Math.hypot(character.velocity.x, character.velocity.z));
    });
    return longest / velocity.length();
  }

  it("along a wall, under something that slants", () => {
    block(v(-9, 0, 0.3), v(9, 9, 1));
    block(v(0.5, 1.85, -2), v(0.6, 2, 2));
    const character = create();
    expect(longestStride(character, v(1, 0, 0.5), 2)).toBeLessThan(1.01);
    expectAt(character.position, 2, 0);
  });

  it("down the steep side of a low mound", () => {
    block(v(-2, -2, -2), v(2, 2, 2)).position.set(-1.5, -1.72, 0);
    Object.assign(block(v(-0.2, -0.2, -2), v(0.2, 0.2, 2)), { position: v(0.43, 0), rotation: v(0, 0, 40 * DEGREE) });
    const character = create({ position: v(0, 0.28) });
    expect(longestStride(character, v(0.5), 3)).toBeLessThan(1.6);
    expect(character.position.y).toBeCloseTo(0);
  });
});

describe("slopes", () => {
  it.each([10, 45])("of %i degrees hold it, and are walked up and down", (degrees) => {
    ramp(degrees);
    const character = create();
    const height = 3 * Math.tan(degrees * DEGREE) + 0.3 / Math.cos(degrees * DEGREE) - 0.3;
    expectAt(walk(character, v(2, 0, 1), 2), 4, height, 2);
    expectAt(walk(character, v(), 2), 4, height, 2);
    expect(character.groundNormal.y).toBeCloseTo(Math.cos(degrees * DEGREE));
    expectAt(walk(character, v(-8), 0.5, () => expect(character.isGrounded).toBe(true)), 0, 0, 2); // prettier-ignore
  });

  it.each([48, 60, 85])("of %i degrees cannot be climbed, even by jumps, and are slid down", (degrees) => {
    ramp(degrees);
    const character = create();
    expect(peakOf(character, v(4, 0, 1), 2)).toBeLessThan(0.01);
    expect(character.position.z).toBeCloseTo(2);
    expect(peakOf(character, v(4), 4, () => character.jump(3))).toBeLessThan(0.5);
    character.position = v(1 + 3 / Math.tan(degrees * DEGREE) - 0.4, 3.5, 0);
    expect(walk(character, v(), 2).y).toBeCloseTo(0);
  });

  it("that meet in a crease hold it", () => {
    ramp(60, 0, 2);
    ramp(-60, 0, 2);
    const character = create({ position: v(0.5, 5, 0) });
    expectAt(walk(character, v(), 2), 0, 2.3);
    expectAt(walk(character, v(0, 0, 1), 1), 0, 2.3, 1);
    expect(character.jump(1)).toBe(true);
  });

  it("end in a fall at a cliff", () => {
    block(v(-1, 0, -1), v(1, 3, 1));
    const character = create({ position: v(0, 3) });
    expect(walk(character, v(2), 0.8).y).toSatisfy((y) => y > 2 && y < 2.8 && !character.isGrounded);
    expect(walk(character, v(2), 1).y).toBeCloseTo(0);
  });
});

describe("what moves", () => {
  it.each([
    [1, 3],
    [0, -20],
    [90, 0],
  ])("carries it in a cabin at %i along and %i up", (along, up) => {
    const cabin = new TransformNode("", scene);
    block(v(-1, 30, -1), v(1, 30.1, 1)).parent = block(v(-0.6, 30, -1), v(-0.5, 32, 1)).parent = cabin;
    const character = create({ position: v(0, 30.1) });
    character.move(v());
    walk(character, v(), 1, () => cabin.position.addInPlace(v(along, up).scale(TICK)));
    expectAt(character.position, along, 30.1 + up);
    expect(character.isGrounded).toBe(true);
  });

  it("turns it on a thin instance, and lends it speed for a jump", () => {
    const disc = block(v(-9, -0.5, -9), v(9, 0.5, 9));
    disc.thinInstanceAdd([Matrix.Translation(30, 0, 0), Matrix.Identity()]);
    const character = create({ position: v(0, 0.5, 2) });
    character.move(v());
    let [angle, heading] = [0, 0];
    walk(character, v(), 1, () => {
      heading += character.groundTurn;
      disc.thinInstanceSetMatrixAt(1, Matrix.RotationY((angle += TICK)));
    });
    expectAt(character.position, 2 * Math.sin(1), 0.5, 2 * Math.cos(1));
    expect(heading + character.groundTurn).toBeCloseTo(1, 4);
    character.jump(3);
    expectAt(walk(character, v(), 1, () => (disc.position.x += 4 * TICK)), 4 + 2 * Math.sin(1), 0.5, 2 * Math.cos(1)); // prettier-ignore
    disc.dispose();
    expect(walk(character, v(), 1).y).toBeCloseTo(0);
  });

  it("does not carry it through a wall", () => {
    const belt = block(v(-9, 0, -1), v(9, 0.5, 1));
    block(v(1, 1, -1), v(1.01, 3, 1));
    expectAt(walk(create({ position: v(0, 0.5) }), v(), 1, () => (belt.position.x += 0.1)), 0.7, 0.5); // prettier-ignore
  });

  it("pushes it, but never through the floor", () => {
    const pusher = block(v(-2, 0, -1), v(-1, 2, 1));
    const character = create();
    expectAt(walk(character, v(), 1, () => (pusher.position.x += 2 * TICK)), 1.3, 0); // prettier-ignore
    const press = block(v(-9, 2, -9), v(9, 4, 9));
    expectAt(walk(character, v(), 1, () => (press.position.y -= TICK)), 1.3, 0); // prettier-ignore
    expect(character.isStuck).toBe(true);
  });
});

describe("at the start", () => {
  const settle = (position) => {
    const character = create({ position });
    character.move(v());
    expect(character.isStuck).toBe(false);
    return character.position;
  };

  it("gets out of floors, walls and corners", () => {
    for (const depth of [0.1, 0.8, 1.5]) expectAt(settle(v(0, -depth)), 0, 0);
    block(v(1, 0, -5), v(2, 5, 5));
    block(v(-5, 0, 1), v(5, 5, 2));
    expectAt(settle(v(0.9, -0.2, 0.8)), 0.7, 0, 0.7);
  });

  it("gets out of a solid, and of a gap that is too narrow", () => {
    block(v(-1, -1, -9), v(6, 9, 9));
    expectAt(settle(v()), -1.3, 0);
    block(v(6.4, -1, -9), v(7, 9, 9));
    expectAt(settle(v(6.2)), 7.3, 0);
  });

  it.each(["inside out", "double-sided", "unculled"])("stays in a closed room that is %s", (kind) => {
    const sideOrientation = { "inside out": Mesh.BACKSIDE, "double-sided": Mesh.DOUBLESIDE }[kind];
    const room = block(v(-2, 1, -2), v(2, 4, 2), { sideOrientation });
    room.material = Object.assign(new StandardMaterial("", scene), { backFaceCulling: kind !== "unculled" });
    expectAt(settle(v(0, 1)), 0, 1);
  });
});

it("moves its node, ignores that node's meshes and filtered ones, and follows a teleport", () => {
  const node = Object.assign(new TransformNode("", scene), { position: v(1, 0, 0) });
  block(v(-0.2, 0, -0.2), v(0.2, 2, 0.2)).parent = node;
  const ghost = block(v(2, 0, -1), v(3, 2, 1));
  const character = create({ node, predicate: (mesh) => mesh !== ghost });
  walk(character, v(3), 1);
  expectAt(node.position, 4, 0);
  node.position.x = -7;
  expectAt(walk(character, v(1), 1), -6, 0);
});

it.each([
  ["with z up", 1, v(), v(90 * DEGREE)],
  ["in millimetres", 1000, v(), v()],
  ["at map coordinates", 1, v(5e5, 0, 4e6), v()],
])("climbs a step and a ramp %s", (_, unit, position, rotation) => {
  block(v(1, 0, -2), v(9, 0.25, 2));
  ramp(30, 2, 0.25);
  const root = Object.assign(new TransformNode("", scene), { position, rotation, scaling: v(unit, unit, unit) });
  for (const mesh of scene.meshes) mesh.parent = root;
  const matrix = root.computeWorldMatrix(true);
  const character = create({ position, up: root.up, height: 1.8 * unit, gravity: 9.81 * unit });
  const end = walk(character, v(2 * unit), 2).subtract(position);
  const height = 0.25 + 2 * Math.tan(30 * DEGREE) + 0.3 / Math.cos(30 * DEGREE) - 0.3;
  expectAt(Vector3.TransformNormal(end, Matrix.Invert(matrix)), 4, height);
});

it("never enters a box among random ones, and never hangs in the air", () => {
  const random = seededRandom(7);
  const signed = () => 2 * random() - 1;
  const boxes = Array.from({ length: 60 }, () => {
    const half = v(random(), random(), random())
      .scale(0.7)
      .add(v(0.02, 0.02, 0.02));
    const box = block(half.negate(), half);
    Object.assign(box, {
      position: v(5 * signed(), 3 * random() ** 3, 5 * signed()),
      rotation: v(signed(), 3 * signed(), signed()),
    });
    return { half, toBox: Matrix.Invert(box.computeWorldMatrix(true)) };
  });
  const character = create({ position: v(0, 5) });
  let [velocity, airborne, travelled, nearest] = [v(), 0, 0, Infinity];
  for (let i = 0; i < 1500; i++) {
    if (i % 20 === 0) velocity = v(signed(), 0, signed()).scale(6).subtract(character.position.scale(0.5));
    if (random() < 0.02) character.jump(6);
    character.update(velocity, 1 / 30);
    travelled += character.velocity.length() / 30;
    airborne = character.isGrounded ? 0 : airborne + 1;
    expect(airborne < 90 && !character.isStuck, `tick ${i}`).toBe(true);
    nearest = Math.min(nearest, character.position.y + 0.3);
    for (const { half, toBox } of boxes) {
      for (let height = 0.3; height < 1.6; height += 0.3) {
        const point = Vector3.TransformCoordinates(character.position.add(v(0, height)), toBox);
        nearest = Math.min(nearest, Vector3.Distance(point, Vector3.Clamp(point, half.negate(), half)));
      }
    }
  }
  expect(nearest).toBeCloseTo(0.3, 2);
  expect(travelled).toBeGreaterThan(80);
});

it("names a bad argument, and goes on working", () => {
  const bad = {
    radius: 1,
    height: NaN,
    stepHeight: -1,
    maxSlope: 45,
    gravity: Infinity,
    up: v(),
    node: {},
    position: [0],
    flags: 1,
  };
  for (const [name, value] of Object.entries(bad)) expect(() => create({ [name]: value })).toThrow(RegExp(`^${name}:`));
  expect(() => new RayTracedCharacterController(scene)).toThrow(/^rt:/);
  const character = create();
  expect(() => character.update(v(NaN), TICK)).toThrow(/^velocity:/);
  expect(() => character.update(v())).toThrow(/^seconds:/);
  expect(() => character.move(null)).toThrow(/^displacement:/);
  expect(() => character.jump()).toThrow(/^speed:/);
  expectAt(walk(character, v(1), 1), 1, 0);
  rt.dispose();
  expect(() => character.move(v())).toThrow(/disposed/);
});
