"""Your own policy loop with a memory, which tells it when someone has undone its goal."""

import sys

from toy_table import INTO_BOWL, WAIT, ToyTable

from robomem.gym import MemoryWrapper


def camera(observation):
    return {"rgb": observation["rgb"], "depth_m": observation["depth"], "intrinsics": ToyTable.intrinsics}


def policy(observation, info):  # a learned one would take info["memory"] into its prompt
    return INTO_BOWL if "The red block is on the table." in info["memory"] else WAIT


folder = sys.argv[1] if sys.argv[1:] else "runs/toy"
goals = [("inside", "red block", "blue bowl")]
with MemoryWrapper(ToyTable(), folder, camera=camera, step_s=0.2, goals=goals) as env:
    observation, info = env.reset()
    for step in range(30):
        before = info["memory"]
        observation, reward, terminated, truncated, info = env.step(policy(observation, info))
        if info["memory"] != before:
            print(f"step {step}: {info['memory']} Broken: {info['broken_goals']}")
    print(env.memory.ask("Where is the red block?").answer)
