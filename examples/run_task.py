"""Gives a running stack a task, follows it, and prints what is believed afterwards."""

import sys

from robomem_ros.client import Client

with Client() as robot:
    for event in robot.follow(robot.start(sys.argv[1])):
        print(event.summary)
    for fact in robot.facts():
        print(fact.fact_id, fact.proposition, fact.value)
