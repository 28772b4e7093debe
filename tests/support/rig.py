"""The library wired to a MuJoCo world on one thread, with no ROS: for quick, repeatable episodes."""

import itertools
from dataclasses import replace

import numpy as np

from robomem.config import SimulationConfig, load_config
from robomem.execution import Executor, JointReading
from robomem.memory import Memory
from robomem.perception import observer_for
from robomem.perception.loop import ObserverLoop
from robomem.planning.choice import planner_for
from robomem.records import ENDED, SECOND_NS, Frame, FrameSet
from robomem.robot.pinhole import depth_of_plane
from robomem.supervision import OperatorAnswer, Supervisor
from robomem_bringup import config_dir
from robomem_sim.area import Area
from robomem_sim.scenario import load_scenario
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.mujoco import MujocoWorld

FRAME_S = 0.1
ORIGIN_NS = 1000 * SECOND_NS


def panda(**sections):
    config = load_config(config_dir() / "panda_sim.yaml")
    return config.but(simulation=SimulationConfig(clock="stepped"), **sections)


def color_panda(**sections):
    return panda(cameras=load_config(config_dir() / "panda_color_sim.yaml").cameras, **sections)


def without_depth(frame):
    return replace(frame, depth_m=depth_of_plane(frame, 0.0), has_depth=False)


class SteppedWorld:
    """The executor's driver. Each wait lets one frame pass, and calls the listeners with it."""

    def __init__(self, robot, world):
        self.robot, self.world = robot, world
        self.listeners, self.color_only = [], ()
        self._numbers = itertools.count(1)
        self._segment, self._segment_s = None, 0.0
        self._grip = ([0.0], [robot.gripper.open_position])

    @property
    def now_ns(self):
        return ORIGIN_NS + round(self.world.time_s * 1000) * 1_000_000

    def read(self):
        return JointReading(self.now_ns, self.world.joints())

    def move(self, segment, start_ns):
        self._segment, self._segment_s = segment, (start_ns - ORIGIN_NS) / SECOND_NS

    def grip(self, position, duration_s):
        now_s = self.world.time_s
        self._grip = ([now_s, now_s + duration_s], [np.interp(now_s, *self._grip), position])

    def wait(self):
        self.world.advance(FRAME_S, self._targets)
        number = next(self._numbers)
        frames = tuple(
            Frame(
                f"{view.camera}_{number}",
                view.camera,
                self.now_ns,
                view.rgb,
                view.depth_mm.astype(np.float32) / 1000,
                view.intrinsics,
                view.camera_to_base,
            )
            for view in self.world.render()
        )
        frames = tuple(without_depth(f) if f.camera in self.color_only else f for f in frames)
        for listener in self.listeners:
            listener(FrameSet(frames, self.world.joints()))

    def _targets(self, time_s):
        targets = {self.robot.gripper.joint: float(np.interp(time_s, *self._grip))}
        if self._segment:
            q = self._segment.at(np.array([time_s - self._segment_s]))[0]
            targets |= dict(zip(self.robot.joints, q.tolist(), strict=True))
        return targets


class Rig:
    """The supervisor's peers. Subclass it, or set `planner`, `executor` or `tamper`, to change a part."""

    def __init__(self, folder, scenario="revise", seed=0, *, config=None, vary_scene=False):
        self.config, self.folder = config or panda(), folder
        self.scenario, self.world = self.make_world(str(scenario), seed, vary_scene)
        self.driver = SteppedWorld(self.config.robot, self.world)
        self.driver.listeners.append(self._see)
        self.driver.color_only = [camera.name for camera in self.config.cameras if not camera.depth_topic]
        self.tamper = lambda frames: frames  # what the observer gets instead; None drops the frames
        self.epoch, self._unnamed = 0, True
        self._keep_going, self._cancelled = lambda: True, False
        self._start_stack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.world.close()
        self.memory.close()

    def make_world(self, name, seed, vary_scene):
        scenario = load_scenario(name, seed, vary_scene=vary_scene, area=Area.of(self.config.robot))
        return scenario, MujocoWorld(scenario, RobotSpec.of(self.config.robot))

    def make_executor(self):
        return Executor(self.config.robot, self.driver, stepped=True, clock=lambda: 0.0)

    def make_observer(self):
        return observer_for(self.config, self.folder)

    def make_supervisor(self):
        return Supervisor(self, self.config.supervisor, self.epoch, planner=self.config.planner)

    def _start_stack(self):
        self.memory = Memory(self.folder / "memory.db")
        self.planner = planner_for(self.config)
        self.executor = self.make_executor()
        self.restart_observer()
        self.restart_supervisor()

    def restart_observer(self):
        self.observer = self.make_observer()
        self.loop = ObserverLoop(
            self.observer,
            lambda entities, proposal: (self.commit(proposal, None, entities).outcome, self.state()),
        )
        self.observer.recall(self.state())

    def restart_supervisor(self):
        self.epoch += 1
        self.supervisor = self.make_supervisor()

    @property
    def task(self):
        return self.supervisor.task

    def history(self, *event_types):
        events = self.events(self.task.rollout_id)
        return [event for event in events if not event_types or event.event_type in event_types]

    def id_of(self, label):
        return next(entity.entity_id for entity in self.observer.entities if entity.label == label)

    def assert_success(self):
        """The stack claims it, the scorer agrees, and the ledger replays."""
        assert (self.task.status, self.world.score().faults) == ("succeeded", ()), self.task.reason
        assert self.memory.check() == []

    def start(self, instruction=None, **options):
        """With no instruction the scenario's own, after its show if it has one."""
        if self._unnamed:
            self.name_things()
        show = instruction is None and self.scenario.has_show
        instruction = self.scenario.instruction if instruction is None else instruction
        started = self.supervisor.start(instruction, watch_first=show, **options)
        self.supervisor.step()
        started.result()
        if show:
            self.world.start_show()
            self.play(until=lambda: self.world.score().show_over)
            self.tell("continue")

    def name_things(self):
        """As the operator does, on the first frame."""
        self._unnamed = False
        if clicks := self.world.clicks():
            self.driver.wait()
            for click in clicks:
                self.observer.name(click.pixel, click.name, click.camera)
            self.loop.report()

    def play(self, until=lambda: False):
        """Until the task ends or waits for an operator."""
        for _ in range(1000):
            if until() or self.task.status in (*ENDED, "review", "paused"):
                return self.task
            self.supervisor.step()
        raise AssertionError(f"the task does not end: {self.history()[-1].summary}")

    def run(self, instruction=None, **options):
        self.start(instruction, **options)
        return self.play()

    def run_tasks(self):
        """Run the scenario's tasks in order, and return the number of the first that fails, or None."""
        for number, task in enumerate(self.scenario.tasks, start=1):
            if number > 1:
                self.prepare(task)
            if self.world.score().ending:
                return number
            status = self.run(task.instruction if number > 1 else None).status
            if status != "succeeded" or not self.world.score().success:
                return number
        return None

    def prepare(self, task):
        """Go on to the scenario's next task: make its changes, with the stack off if it is to restart."""
        if task.restart:
            self.driver.listeners.remove(self._see)
            self.memory.close()
        self.world.next_task()
        while not self.world.score().ready:
            self.driver.wait()
        if task.restart:
            self._start_stack()
            self.driver.listeners.insert(0, self._see)

    def tell(self, answer, *deltas, **fields):
        reply = self.supervisor.tell(OperatorAnswer(answer=answer, deltas=deltas, **fields))
        self.supervisor.step()
        return reply.result()

    def state(self):
        return self.memory.state()

    def open_rollout(self, rollout_id, *, remember):
        self.memory.open_rollout(rollout_id, remember=remember, now_ns=self.driver.now_ns)
        self.observer.recall(self.state())

    def commit(self, proposal, task, entities=()):
        result = self.memory.commit(
            now_ns=self.driver.now_ns, entities=entities, proposal=proposal, task=task
        )
        self.observer.recall(self.state())
        return result.receipt

    def events(self, rollout_id):
        return self.memory.events(rollout_id)

    def past(self):
        return self.memory.past()

    def look(self, after_ns, *, with_frames=False):
        while not (scene := self.observer.look(with_frames=with_frames)):
            self.driver.wait()
        return scene

    def camera_fault(self):
        return self.observer.camera_fault

    def ground(self, skill):
        self.look(0)
        return self.observer.ground(skill)

    def verify(self, task, since_ns):
        self.look(0)
        return self.observer.verify(task, since_ns)

    def decide(self, situation):
        return self.planner.decide(situation)

    def execute(self, attempt, keep_going):
        self._keep_going, self._cancelled = keep_going, False
        try:
            return self.executor.run(attempt, self.epoch, lambda: self._cancelled)
        finally:
            self._keep_going = lambda: True

    def is_stopped(self):
        return self.executor.is_stopped

    def release_stop(self):
        self.executor.release()

    def wait(self):
        pass

    def _see(self, frames):
        if frames := self.tamper(frames):
            self.loop.see(frames)
        self._cancelled |= not self._keep_going()
