"""Stand-ins for a model. Each answers from one request alone: its words, and the colours in its pictures."""

import re

import cv2
import numpy as np

_HUES = {"red": 0, "yellow": 28, "green": 62, "blue": 112, "purple": 140}  # OpenCV's, 0 to 180
# Scenario keys for `fill`, with things that the built-in detector cannot name.
HOUSEHOLD = {
    "instruction": "Put the red box and the blue can in the green basket.",
    "disturbances": [{"when": ["inside", "can", "basket"], "move": "box", "to": "table"}],
    "goal": [["inside", "box", "basket"], ["inside", "can", "basket"]],
}


def reply(outcome, *skills, note="A note.", **fields):
    flat = [skill for given in skills for skill in (given if isinstance(given, list) else [given])]
    return {"note": note, "outcome": outcome, "skills": flat, **fields}


def put(thing, place, **options):
    return [{"skill": "pick", "target": thing}, {"skill": "place", "target": place, **options}]


def listed(text, label):
    """The id and the point that a full prompt gives for the first thing with this label."""
    name, x, y = re.search(rf"^(\w+): {label} at (\d+), (\d+)", text, re.MULTILINE).groups()
    return name, {"x": int(x), "y": int(y), "label": label}


def captioned(asked, pattern):
    """The pictures whose caption matches, each with the match."""
    pairs = zip(asked.parts, asked.parts[1:], strict=False)
    found = ((re.search(pattern, text), jpeg) for text, jpeg in pairs if isinstance(jpeg, bytes))
    return [(match, jpeg) for match, jpeg in found if match]


def mask_of(jpeg, color):
    hsv = cv2.cvtColor(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), cv2.COLOR_BGR2HSV)
    off = np.abs((hsv[:, :, 0].astype(int) - _HUES[color] + 90) % 180 - 90)
    return ((off < 9) & (hsv[:, :, 1] > 140) & (hsv[:, :, 2] > 70)).astype(np.uint8)


def sighted(asked, label):
    """The middle of the thing whose label starts with its colour, and its box, in the front view."""
    ((_, jpeg),) = captioned(asked, 'view "front"')
    mask = cv2.morphologyEx(mask_of(jpeg, label.split()[0]), cv2.MORPH_CLOSE, np.ones((13, 13), np.uint8))
    boxes = cv2.connectedComponentsWithStats(mask)[2][1:]
    left, top, width, height, _ = max(boxes.tolist(), key=lambda box: box[4])
    return {"x": left + width // 2, "y": top + height // 2, "label": label}, (left, top, width, height)


def plan_revise(asked):
    """The whole plan from the list of things: blocks by id, the bowl by its point."""
    first, second, bowl = re.search(r"Put the (.+) and the (.+) in the (.+), then", asked.text).groups()
    bowl, tray = listed(asked.text, bowl)[1], listed(asked.text, r"\w+ tray")[0]
    blocks = [put(listed(asked.text, block)[0], bowl, expect="inside") for block in (first, second)]
    return reply("done", *blocks, put(bowl, tray), note="Both blocks go in, then the bowl goes on the tray.")


def fill(asked):
    """For "Put the A and the B in the C": points at what is still outside. All at once, where it may."""
    *labels, container = re.search(r"Put the (.+?)(?: and the (.+))? in the (.+)\.", asked.text).groups()
    into, (left, top, width, height) = sighted(asked, container)
    points = [sighted(asked, label)[0] for label in labels if label]
    outside = [p for p in points if not (left < p["x"] < left + width and top < p["y"] < top + height)]
    steps = [put(point, into, expect="inside") for point in outside]
    note = f"Still outside: {', '.join(point['label'] for point in outside) or 'nothing'}."
    if not steps or "plan to the end" in asked.system:
        return reply("done", *steps, note=note)
    return reply("act", steps[0], note=note, watch=[into])


def count_rounds(asked):
    """For "Put the A on the B N times, then press the C": counts the rounds in the log."""
    block, tray, times, button = re.search(
        r"Put the (.+) on the (.+) (\d) times, then press the (.+)\.", asked.text
    ).groups()
    if re.search(r"^[\d.]+ s press", asked.text, re.MULTILINE):
        return reply("done")
    steps = re.findall(r"^[\d.]+ s step: Put the .+ on the (.+)", asked.text, re.MULTILINE)
    if steps.count(tray) == int(times):
        return reply("act", {"skill": "press", "target": sighted(asked, button)[0]})
    target = "table" if steps[-1:] == [tray] else sighted(asked, tray)[0]
    return reply("act", put(sighted(asked, block)[0], target, counted=True))


def follow_cue(asked):
    """Skims for a card, inspects it, and later fetches the block of the colour that its own note names."""
    if re.search(r"^[\d.]+ s place", asked.text, re.MULTILINE):
        return reply("done")
    if noted := re.search(r"Your note.*: \"The card is (\w+)", asked.text):
        block, bowl = sighted(asked, f"{noted[1]} block")[0], sighted(asked, "yellow bowl")[0]
        return reply("act", put(block, bowl, expect="inside"), note="Fetching it.")
    frames = captioned(asked, r"frame (\d+)")
    gains = {
        (int(match[1]), color): int(mask_of(jpeg, color).sum()) - int(mask_of(frames[0][1], color).sum())
        for match, jpeg in frames
        for color in ("red", "blue")
    }
    index, color = max(gains, key=gains.get)
    return reply("inspect", note=f"The card is {color}.", ranges=[{"first": index - 4, "last": index + 4}])
