"""Run inside Blender: imports each camera file named after "--", and prints where it sees some points."""

import importlib
import sys

bpy = importlib.import_module("bpy")
mathutils = importlib.import_module("mathutils")
object_utils = importlib.import_module("bpy_extras.object_utils")

WIDTH, HEIGHT = 1920, 1080
POINTS = [(0.0, 4.0, 1.0), (-1.2, 3.0, 2.2), (1.5, 5.0, 0.0)]


def import_camera(path: str) -> None:
    if path.endswith(".chan"):
        bpy.ops.preferences.addon_enable(module="io_anim_nuke_chan")
        bpy.ops.object.camera_add()
        bpy.context.object.data.sensor_fit = "VERTICAL"
        bpy.ops.import_scene.import_chan(filepath=path, rotation_order="ZXY")
    else:
        # Blender 3.4's importer uses an alias that Debian's NumPy has dropped.
        vars(importlib.import_module("numpy")).setdefault("bool", bool)
        bpy.ops.import_scene.gltf(filepath=path)


def main() -> None:
    for path in sys.argv[sys.argv.index("--") + 1 :]:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        scene = bpy.context.scene
        scene.render.fps, scene.render.resolution_x, scene.render.resolution_y = 25, WIDTH, HEIGHT
        import_camera(path)
        camera = next(thing for thing in scene.objects if thing.type == "CAMERA")
        for frame in range(10):
            scene.frame_set(frame + path.endswith(".chan"))
            for point in POINTS:
                seen = object_utils.world_to_camera_view(scene, camera, mathutils.Vector(point))
                print("SEEN", path, frame, *point, seen.x * WIDTH - 0.5, (1 - seen.y) * HEIGHT - 0.5)


main()
