"""Reads what an MJCF file draws, as one rigid thing."""

from pathlib import Path

import mujoco
import numpy as np
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals

from robomem_sim.worlds.mujoco.contacts import UNDRAWN_GROUP

_KINDS = mujoco.mjtGeom


def read_mjcf(path: Path) -> tuple[list[trimesh.Trimesh], float]:
    """Return the coloured pieces in the file's world frame, and their mass in kilograms."""
    model = mujoco.MjSpec.from_string(path.read_text("utf-8-sig"))
    model.modelfiledir = str(path.parent)
    model = model.compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    solid = np.flatnonzero(~np.isin(model.geom_type, (int(_KINDS.mjGEOM_PLANE), int(_KINDS.mjGEOM_HFIELD))))
    drawn = [geom for geom in solid if model.geom_group[geom] < UNDRAWN_GROUP and model.geom_rgba[geom, 3]]
    for_show = [geom for geom in drawn if not model.geom_contype[geom] | model.geom_conaffinity[geom]]
    is_scan = any(model.geom_type[geom] == int(_KINDS.mjGEOM_MESH) for geom in for_show)
    pieces = []
    for geom in for_show if is_scan else drawn or solid:
        piece = _colored(model, geom)
        piece.vertices = piece.vertices @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
        pieces.append(piece)
    return pieces, float(model.body_mass.sum())


def _colored(model: mujoco.MjModel, geom: int) -> trimesh.Trimesh:
    piece, material, mesh = _shape(model, geom), model.geom_matid[geom], model.geom_dataid[geom]
    rgba = model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom]
    if (
        material >= 0
        and (texture := model.mat_texid[material, int(mujoco.mjtTextureRole.mjTEXROLE_RGB)]) >= 0
    ):
        shape = (model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture])
        picture = model.tex_data[model.tex_adr[texture] :][: np.prod(shape)].reshape(shape)[..., :3]
        if mesh >= 0 and model.mesh_texcoordadr[mesh] >= 0:
            corners = model.mesh_facetexcoord[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
            across, down = model.mesh_texcoord[model.mesh_texcoordadr[mesh] + corners.ravel()].T
            image = Image.fromarray(np.ascontiguousarray(picture).squeeze())
            visual = TextureVisuals(uv=np.column_stack([across, 1 - down]), image=image)
            faces = np.arange(corners.size).reshape(-1, 3)
            return trimesh.Trimesh(piece.triangles.reshape(-1, 3), faces, visual=visual, process=False)
        rgba = rgba[:3] * picture.mean(axis=(0, 1)) / 255
    colors = np.tile((255 * rgba[:3]).astype(np.uint8), (len(piece.faces), 1))
    return trimesh.Trimesh(piece.vertices, piece.faces, face_colors=colors, process=False)


def _shape(model: mujoco.MjModel, geom: int) -> trimesh.Trimesh:
    kind, size, mesh = _KINDS(model.geom_type[geom]), model.geom_size[geom], model.geom_dataid[geom]
    if mesh >= 0:
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
        return trimesh.Trimesh(vertices, faces, process=False)
    if kind == _KINDS.mjGEOM_BOX:
        return trimesh.creation.box(2 * size)
    if kind == _KINDS.mjGEOM_CYLINDER:
        return trimesh.creation.cylinder(size[0], 2 * size[1])
    if kind == _KINDS.mjGEOM_CAPSULE:
        return trimesh.creation.capsule(2 * size[1], size[0])
    return trimesh.creation.icosphere(2).apply_scale(size if kind == _KINDS.mjGEOM_ELLIPSOID else size[0])
