# Renders a scene that main.js wrote, and stores the means of its blocks: linear RGB, top row first.
import json
import math
import sys

import bpy
from mathutils import Matrix, Vector

SAMPLES = 1024
BLOCK = 4
# The scenes have y up, and so does a Blender camera's own space.
UP = Vector((0, 1, 0))


def add_node(tree, kind, **inputs):
    node = tree.nodes.new("ShaderNode" + kind)
    for name, value in inputs.items():
        node.inputs[name].default_value = value
    return node


def make_material(description):
    material = bpy.data.materials.new("material")
    material.use_nodes = True
    tree = material.node_tree
    output = tree.nodes["Material Output"].inputs
    tree.links.remove(output["Surface"].links[0])

    def attach(socket, kind, color, **inputs):
        node = add_node(tree, kind, Color=(*color, 1), **inputs)
        tree.links.new(node.outputs[0], output[socket])
        return node

    if "emission" in description:
        attach("Surface", "Emission", description["emission"], Strength=1)
    if "albedo" in description:
        attach("Surface", "BsdfDiffuse", description["albedo"])
    if "ior" in description:
        glass = attach("Surface", "BsdfGlass", (1, 1, 1), IOR=description["ior"], Roughness=description["roughness"])
        # MULTI_GGX of Blender 3.4 is right for one face, but two parallel faces blur ten times too little at 45 degrees.
        glass.distribution = "GGX" if description["roughness"] > 0 else "SHARP"
    extinction = [-math.log(left) for left in description.get("color", [1])]
    density = max(extinction)
    if density > 0:
        # The node's extinction is (1 - colour) * density.
        attach("Volume", "VolumeAbsorption", [1 - x / density for x in extinction], Density=density)
    return material


def triples(values):
    return list(zip(*[iter(values)] * 3))


def add_surface(scene, surface):
    positions = triples(surface["positions"])
    mesh = bpy.data.meshes.new("mesh")
    mesh.from_pydata(positions, [], triples(range(len(positions))))
    mesh.materials.append(make_material(surface["material"]))
    mesh.polygons.foreach_set("use_smooth", [True] * len(mesh.polygons))
    mesh.use_auto_smooth = True
    mesh.normals_split_custom_set(triples(surface["normals"]))
    scene.collection.objects.link(bpy.data.objects.new("object", mesh))


def add_sky(scene, sky):
    scene.world = bpy.data.worlds.new("sky")
    scene.world.use_nodes = True
    tree = scene.world.node_tree
    axes = add_node(tree, "SeparateXYZ")
    tree.links.new(add_node(tree, "TexCoord").outputs["Generated"], axes.inputs[0])
    radiance = add_node(tree, "VectorMath")
    radiance.operation = "MULTIPLY_ADD"
    tree.links.new(axes.outputs["Y"], radiance.inputs[0])
    radiance.inputs[1].default_value = sky["rise"]
    radiance.inputs[2].default_value = sky["horizon"]
    tree.links.new(radiance.outputs[0], tree.nodes["Background"].inputs["Color"])


def add_camera(scene, camera):
    lens = bpy.data.cameras.new("lens")
    lens.sensor_fit = "VERTICAL"
    lens.angle_y = camera["fov"]
    back = (Vector(camera["eye"]) - Vector(camera["target"])).normalized()
    right = UP.cross(back).normalized()
    axes = Matrix((right, back.cross(right), back)).transposed().to_4x4()
    scene.camera = bpy.data.objects.new("camera", lens)
    scene.camera.matrix_world = Matrix.Translation(camera["eye"]) @ axes
    scene.collection.objects.link(scene.camera)


def set_unbiased(scene, size, bounces):
    render, cycles = scene.render, scene.cycles
    render.engine = "CYCLES"
    render.resolution_x, render.resolution_y = size
    render.image_settings.file_format = "OPEN_EXR"
    render.image_settings.color_depth = "32"
    cycles.samples = SAMPLES
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = cycles.blur_glossy = cycles.light_sampling_threshold = 0
    cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = cycles.transmission_bounces = bounces - 1
    cycles.pixel_filter_type = "BOX"


def render_blocks(scene, seed, path):
    scene.cycles.seed = seed
    scene.render.filepath = path
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(path)
    (width, height), pixels = image.size, image.pixels[:]
    return [
        sum(pixels[4 * ((y + j) * width + x + i) + channel] for j in range(BLOCK) for i in range(BLOCK)) / BLOCK**2
        for y in reversed(range(0, height, BLOCK))
        for x in range(0, width, BLOCK)
        for channel in range(3)
    ]


def main(source, target):
    with open(source) as file:
        description = json.load(file)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    for surface in description["surfaces"]:
        add_surface(scene, surface)
    add_sky(scene, description["sky"])
    add_camera(scene, description["camera"])
    set_unbiased(scene, description["size"], description["bounces"])
    first, second = (render_blocks(scene, seed, f"{bpy.path.abspath(source)}.{seed}.exr") for seed in (1, 2))
    means = [(a + b) / 2 for a, b in zip(first, second)]
    print(f"Noise of the blocks: {math.dist(first, second) / 2 / math.hypot(*means):.2%}")
    with open(target, "w") as file:
        json.dump([float(f"{value:.4g}") for value in means], file)


main(*sys.argv[sys.argv.index("--") + 1 :])
