"""The two RGB-D cameras and the light that they see by."""

from __future__ import annotations  # `mujoco.GLContext` is absent where OpenGL failed to load

import math
import weakref

import mujoco
import numpy as np
from numpy.typing import NDArray

from robomem.errors import RobomemError
from robomem_sim.noise import SensorNoise
from robomem_sim.scene import FAR_M, NEAR_M, WRIST_FOVY_DEG, WRIST_POSITION, SceneConditions, wrist_rotation
from robomem_sim.world import RenderedView

_NAMES = ("front", "wrist")
# Mostly ambient, so that a white face in shade is still brighter than a grey face in full light.
_AMBIENT, _DIRECT = 0.64, 0.38
_OPTICAL_TO_GL = np.diag([1.0, -1.0, -1.0])


def add_cameras(
    spec: mujoco.MjSpec, scene: SceneConditions, tool_link: str, image_size: tuple[int, int]
) -> None:
    width, height = image_size
    spec.worldbody.add_camera(
        name="front",
        pos=scene.camera_position,
        quat=_gl_quaternion(scene.camera_rotation()),
        fovy=scene.camera_fovy_deg(width / height),
    )
    wrist = _gl_quaternion(wrist_rotation())
    spec.body(tool_link).add_camera(name="wrist", pos=WRIST_POSITION, quat=wrist, fovy=WRIST_FOVY_DEG)
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        dir=scene.light_direction,
        ambient=3 * [_AMBIENT * scene.light_strength],
        diffuse=3 * [_DIRECT * scene.light_strength],
        specular=(0, 0, 0),
        castshadow=False,
    )
    visual = spec.visual
    visual.headlight.active = False
    visual.global_.offwidth, visual.global_.offheight = image_size
    visual.quality.offsamples = visual.quality.shadowsize = 0
    visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = 10, 4, 1
    spec.stat.extent = 1.0  # the clipping planes are in units of this
    visual.map.znear, visual.map.zfar = NEAR_M, FAR_M


class Cameras:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, scene: SceneConditions) -> None:
        self._model, self._data = model, data
        self._width, self._height = model.vis.global_.offwidth, model.vis.global_.offheight
        self._noise = SensorNoise(scene, (self._width, self._height))
        try:
            self._gl = mujoco.GLContext(self._width, self._height)
            self._gl.make_current()
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except Exception as error:  # each OpenGL back end fails in its own way
            raise RobomemError(
                f"MuJoCo cannot render ({error}); install EGL: sudo apt-get install libegl1 libgl1-mesa-dri"
            ) from error
        self.close = weakref.finalize(self, _free, self._gl, self._context)
        self.close.atexit = False  # EGL may be shut down by then
        for texture in self._context.texture[: model.ntex][
            model.tex_type == int(mujoco.mjtTexture.mjTEXTURE_2D)
        ]:
            _stop_filtering(int(texture))
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 10)
        for flag in ("SHADOW", "REFLECTION", "SKYBOX", "HAZE"):
            self._scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = False
        self._options = mujoco.MjvOption()
        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED

    def render(self) -> list[RenderedView]:
        if not self.close.alive:
            raise RuntimeError("the world is closed")
        return [self._view(name) for name in _NAMES]

    def bodies_seen(self) -> dict[str, NDArray[np.int32]]:
        """Return for each camera the number of the body that each pixel shows."""
        flags = [int(mujoco.mjtRndFlag.mjRND_SEGMENT), int(mujoco.mjtRndFlag.mjRND_IDCOLOR)]
        self._scene.flags[flags] = True
        pictures = {}
        for name in _NAMES:
            codes = self._draw(name)[0][::-1] @ (1, 1 << 8, 1 << 16)
            bodies = np.zeros(self._scene.ngeom + 1, dtype=np.int32)
            for geom in self._scene.geoms[: self._scene.ngeom]:
                bodies[geom.segid + 1] = self._model.geom_bodyid[geom.objid]
            pictures[name] = bodies[codes]
        self._scene.flags[flags] = False
        return pictures

    def _draw(self, name: str) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Return OpenGL's colour and depth buffers, which begin with the bottom row."""
        self._camera.fixedcamid = self._model.camera(name).id
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, self._camera, everything, self._scene
        )
        viewport = mujoco.MjrRect(0, 0, self._width, self._height)
        rgb = np.empty((self._height, self._width, 3), dtype=np.uint8)
        buffer = np.empty((self._height, self._width), dtype=np.float32)
        self._gl.make_current()
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(rgb, buffer, viewport, self._context)
        return rgb, buffer

    def _view(self, name: str) -> RenderedView:
        index, (rgb, buffer) = self._model.camera(name).id, self._draw(name)
        buffer = buffer[::-1]
        depth_m = NEAR_M * FAR_M / (NEAR_M + buffer * (FAR_M - NEAR_M))
        depth_m[buffer == 0] = 0
        pose = np.eye(4)
        pose[:3, :3] = self._data.cam_xmat[index].reshape(3, 3) @ _OPTICAL_TO_GL
        pose[:3, 3] = self._data.cam_xpos[index]
        focal = self._height / 2 / math.tan(math.radians(self._model.cam_fovy[index]) / 2)
        return RenderedView(
            camera=name,
            rgb=self._noise.color(rgb[::-1].copy()),
            depth_mm=(self._noise.depth(depth_m) * 1000 + 0.5).astype(np.uint16),
            intrinsics=(focal, focal, (self._width - 1) / 2, (self._height - 1) / 2),
            camera_to_base=pose,
        )


def _stop_filtering(texture: int) -> None:
    """Switch off a texture's filtering, with which a CPU takes half as long again to draw a frame."""
    from OpenGL import GL  # fails to import where there is no OpenGL, which is reported before this

    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    for which in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
        GL.glTexParameteri(GL.GL_TEXTURE_2D, which, GL.GL_NEAREST)


def _free(gl: mujoco.GLContext, context: mujoco.MjrContext) -> None:
    """Free the buffers in their own OpenGL context.

    MuJoCo would use the current one, maybe another world's.
    """
    gl.make_current()
    context.free()
    gl.free()


def _gl_quaternion(optical_rotation: NDArray[np.float64]) -> NDArray[np.float64]:
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, (optical_rotation @ _OPTICAL_TO_GL).ravel())
    return quaternion
