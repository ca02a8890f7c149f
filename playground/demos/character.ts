import { ShadowGenerator } from "@babylonjs/core/Lights/Shadows/shadowGenerator.js";
import "@babylonjs/core/Lights/Shadows/shadowGeneratorSceneComponent.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateCapsule } from "@babylonjs/core/Meshes/Builders/capsuleBuilder.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { RayTracedCharacterController } from "babylon-raytracing";
import { createLevel, tint } from "../scenes/level.js";
import { createOrbitCamera } from "../shell/camera.js";
import { showFigure } from "../shell/page.js";

const RADIUS = 0.35;
const HEIGHT = 1.7;
const SPEED = 3.2;
const JUMP_SPEED = 7;
const TICK = 1 / 60;
/** A slower frame than this, in seconds, slows the game down. */
const LONGEST_FRAME = 0.25;
const START = [-5.5, 0.5, -3];
/** Where it walks, in x and z, until a key is pressed. */
const TOUR = [[-5.5, 5.5], [5.5, 5.5], [5.5, -4.4], [-5.5, -4.4]]; // prettier-ignore

export async function start(scene: Scene): Promise<void> {
  const camera = createOrbitCamera(scene, new Vector3(3, 15, -21), 0);
  const { turnstile, sun } = createLevel(scene);
  const figure = tint(CreateCapsule("Character", { radius: RADIUS, height: HEIGHT }, scene), "#f0483c");
  const shadows = Object.assign(new ShadowGenerator(1024, sun), {
    usePercentageCloserFiltering: true,
    bias: 0.006,
    normalBias: 0.03,
  });
  sun.autoCalcShadowZBounds = true;
  for (const mesh of scene.meshes) shadows.addShadowCaster(Object.assign(mesh, { receiveShadows: true }));

  const rt = scene.enableRayTracing();
  rt.setMeshOptions(figure, { excluded: true });
  await rt.whenReadyAsync();
  const body = new RayTracedCharacterController(rt, {
    position: Vector3.FromArray(START),
    radius: RADIUS,
    height: HEIGHT,
    stepHeight: 0.3,
    gravity: 18,
  });

  const held = new Set<string>();
  let stop: number | null = 0;
  addEventListener("keydown", ({ code }) => {
    if (/^(Key[WASD]|Space)$/.test(code)) stop = null;
    held.add(code);
  });
  addEventListener("keyup", ({ code }) => held.delete(code));
  addEventListener("blur", () => held.clear());

  const heading = (): Vector3 => {
    if (stop === null) {
      const [across, ahead] = [+held.has("KeyD") - +held.has("KeyA"), +held.has("KeyW") - +held.has("KeyS")];
      const right = camera.getDirection(Vector3.Right());
      return right.scale(across).addInPlace(right.cross(Vector3.Up()).scale(ahead));
    }
    const way = new Vector3(TOUR[stop][0] - body.position.x, 0, TOUR[stop][1] - body.position.z);
    if (way.length() < RADIUS) stop = (stop + 1) % TOUR.length;
    return way;
  };

  let owed = 0;
  scene.onBeforeRenderObservable.add(() => {
    for (owed += Math.min(scene.getEngine().getDeltaTime() / 1000, LONGEST_FRAME); owed >= TICK; owed -= TICK) {
      turnstile.rotation.y += 0.7 * TICK;
      if (held.has("Space")) body.jump(JUMP_SPEED);
      body.update(heading().normalize().scale(SPEED), TICK);
      if (body.position.y < -20) body.position.fromArray(START);
    }
    figure.position.copyFrom(body.position).y += HEIGHT / 2;
    showFigure("Standing on", body.ground?.pickedMesh!.name ?? "nothing");
    showFigure(
      "Feet",
      body.position
        .asArray()
        .map((value) => value.toFixed(2))
        .join(", "),
    );
  });
}
