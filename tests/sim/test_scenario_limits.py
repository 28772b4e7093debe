"""Scenario files that YAML reads oddly, or that grow, are read right or refused in one line."""

import pytest

from robomem.errors import RobomemError
from robomem_sim.scenario import load_scenario

TABLE = "objects: [{id: red, shape: block, color: red}]\ngoal: [[on, red, table]]\n"


def load(folder, text):
    (folder / "s.yaml").write_text(TABLE + text, encoding="latin-1")
    return load_scenario(str(folder / "s.yaml"), 0)


def chained(line, count):
    """Lines in which NEW is built from OLD, the NEW of the line before."""
    return "".join(line.replace("NEW", f"v{n + 1}").replace("OLD", f"v{n}") + "\n" for n in range(count))


def varied(value, count):
    first = "instruction: Go.\nvary:\n- {names: [v0], from: [xxxxxxxxxx]}\n"
    return first + chained(f"- {{names: [NEW], from: [{value}]}}", count)


BAD = {
    "a date that is none": ("instruction: Go.\nnote: 2026-02-30", "unknown key 'note'"),
    "a number that is none": ("instruction: 0x_", "line 3: '0x_' is no valid int"),
    "a wrong tag": ("instruction: !!bool maybe", "line 3: 'maybe' is no valid bool"),
    "an endless number": (f"instruction: {'9' * 5000}", "limit of 100 characters"),
    "a Latin-1 byte": ("instruction: Lift the caf\xe9 cup.", "not UTF-8"),
    "a NUL": ("instruction: Lift\0 it.", "control character"),
    "an escaped NUL": (r'instruction: "Lift\0 it."', "line 3: .* NUL at character 5"),
    "half a character": (r'instruction: "Lift \ud83d."', "line 3: .* not UTF-8 at character 6"),
    "no character": (r'instruction: "\UFFFFFFFF"', "not valid YAML"),
    "growing text": (varied("$OLD$OLD$OLD$OLD", 11), r"vary\[9\].*limit of 1,000,000 characters"),
    "growing lists": (varied("[$OLD, $OLD, $OLD, $OLD]", 11), "limit of 1,000,000 characters"),
    "deepening lists": (varied("[[[[$OLD]]]]", 20), r"vary\[13\]: nested deeper"),
    "deepening aliases": ("v0: &v0 x\n" + chained("NEW: &NEW [*OLD]", 60), "nested deeper"),
    "repeated text": (f"a: &a {'x' * 2000}\nb: [{'*a, ' * 600}]", "limit of 1,000,000 characters"),
}


@pytest.mark.parametrize(("text", "cause"), BAD.values(), ids=BAD)
def test_it_is_refused_with_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(RobomemError, match=f"s.yaml.*{cause}"):
        load(tmp_path, text)


@pytest.mark.parametrize("date", ["2026-02-28", "2026-02-30", "2026-01-01 25:00:00"])
def test_a_date_is_text(tmp_path, date):
    assert load(tmp_path, f"instruction: {date}").instruction == date
