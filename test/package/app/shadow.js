/** Draws a box's shadow on WebGPU, with classes from modules or from globals. Returns the red in it and beside it. */
export async function drawShadow(BABYLON, { RayTracedShadowGenerator }) {
  const { CreateBox, CreateGround, DirectionalLight, FreeCamera, Scene, Vector3, WebGPUEngine } = BABYLON;
  const [canvas, copy] = [0, 1].map(() => Object.assign(document.createElement("canvas"), { width: 32, height: 32 }));
  const engine = await WebGPUEngine.CreateAsync(canvas, { antialias: false });
  const scene = new Scene(engine);
  new FreeCamera("camera", new Vector3(0, 7, -5), scene).setTarget(Vector3.Zero());
  CreateGround("ground", { width: 12, height: 12 }, scene).receiveShadows = true;
  CreateBox("box", { size: 1.5 }, scene).position.set(-3, 3, 0);
  // A software driver takes long to compile the GPU's builder.
  scene.enableRayTracing({ backend: "cpu", targetFrameRate: 0 });
  new RayTracedShadowGenerator(new DirectionalLight("sun", new Vector3(1, -1, 0), scene));
  await scene.whenReadyAsync();
  engine.beginFrame();
  scene.render();
  engine.endFrame();
  const context = copy.getContext("2d", { willReadFrequently: true });
  context.drawImage(canvas, 0, 0);
  return [16, 28].map((x) => context.getImageData(x, 16, 1, 1).data[0]);
}
