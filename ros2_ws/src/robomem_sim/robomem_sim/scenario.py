"""Loads a scenario: a built-in name or a YAML file, with all that the seed decides drawn."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from robomem.errors import RobomemError
from robomem.files import read_yaml, suggest, validate
from robomem_sim.area import USUAL_AREA, Area
from robomem_sim.checks import check_ids, check_references
from robomem_sim.choreography import NoRoomError, plan_show
from robomem_sim.draws import settle
from robomem_sim.layout import layouts
from robomem_sim.meshes.loading import load_mesh
from robomem_sim.scene import SceneConditions
from robomem_sim.schema import ObjectEntry, ScenarioFile, ScenarioTask, SceneSwitches
from robomem_sim.show import Show
from robomem_sim.things import MESH, SimThing

_BUILT_IN = Path(__file__).parent / "scenarios"


@dataclass(frozen=True)
class Scenario:
    """A scenario as one seed has drawn it. Only its instructions, clicks and names may reach the stack."""

    name: str
    seed: int
    objects: tuple[SimThing, ...]
    tasks: tuple[ScenarioTask, ...]
    show: Show  # it comes with the first task
    scene: SceneConditions

    @property
    def instruction(self) -> str:
        """The instruction of the first task."""
        return self.tasks[0].instruction

    @property
    def has_show(self) -> bool:
        return self.show.duration_s > 0


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


def load_scenario(
    name_or_path: str, seed: int, *, vary_scene: bool = False, area: Area = USUAL_AREA
) -> Scenario:
    """Load a built-in scenario or a file, and draw all that the seed decides.

    `vary_scene` switches on all scene variation, and changes nothing else that the seed draws.
    """
    path = _find(name_or_path)
    document = settle(read_yaml(path), Random(f"choices {seed}"), str(path))
    file = validate(ScenarioFile, document, str(path))
    try:
        check_ids(file)
        things = [
            thing.scaled(area.scale)
            for index, entry in enumerate(file.objects)
            for thing in _things_of(entry, path.parent, f"objects[{index}]")
        ]
        check_references(file, things)
        objects, show = _lay_out(file, things, area, seed)
    except RobomemError as error:
        raise RobomemError(f"{path}: {error}") from error
    return Scenario(
        name=path.stem,
        seed=seed,
        objects=tuple(objects),
        tasks=tuple(file.tasks_by_key.values()),
        show=show,
        scene=SceneConditions.draw(
            SceneSwitches.all(True) if vary_scene else file.scene, Random(f"scene {seed}"), area
        ),
    )


def _find(name_or_path: str) -> Path:
    if name_or_path in built_in_names():
        return _BUILT_IN / f"{name_or_path}.yaml"
    path = Path(name_or_path)
    if path.suffix or len(path.parts) > 1 or path.is_file():
        return path
    mend = suggest(name_or_path, built_in_names())
    raise RobomemError(f"'{name_or_path}' is neither a built-in scenario nor a file; {mend}")


def _things_of(entry: ObjectEntry, folder: Path, where: str) -> list[SimThing]:
    try:
        mesh = load_mesh(entry.mesh, folder) if entry.mesh else None
    except RobomemError as error:
        raise RobomemError(f"{where}.mesh: {error}") from error
    return [
        SimThing(
            name,
            entry.shape or MESH,
            entry.color or "",
            yaw=mesh.yaw if mesh else 0.0,
            extent=entry.size,
            mesh=mesh,
            called=" ".join((entry.called or "").split()),
            upside_down=entry.upside_down,
        )
        for name in entry.ids
    ]


def _lay_out(
    file: ScenarioFile, things: list[SimThing], area: Area, seed: int
) -> tuple[list[SimThing], Show]:
    rng = Random(f"layout {seed}")
    fault = "objects: too many to fit on the table with room for the gripper; remove some"
    for slide_back in (True, False):
        for objects in layouts(file, things, area, rng):
            try:
                return objects, plan_show(file.show, objects, area, seed, rng, slide_back=slide_back)
            except NoRoomError:
                fault = (
                    "show: other objects are in its way; remove some, or leave their positions to the seed"
                )
    raise RobomemError(fault)
