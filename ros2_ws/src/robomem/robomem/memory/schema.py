"""The tables of a memory database. Records are stored as JSON, beside the columns that find them."""

from sqlalchemy import Column, Float, Index, Integer, LargeBinary, MetaData, Table, Text

APPLICATION_ID = int.from_bytes(b"rmem", "big")
FORMAT_VERSION = 3

metadata = MetaData()

events = Table(
    "events",
    metadata,
    Column("position", Integer, primary_key=True),  # in the ledger, from 1 and without gaps
    Column("event_id", Text, nullable=False, unique=True),
    Column("rollout_id", Text, nullable=False, index=True),
    Column("gate", Text),  # the one that it passed, which vouches that its frames were stored
    Column("record", Text, nullable=False),
    Column("wall_ns", Integer),  # Unix time, whatever clock stamped the event; none if it is not known
)

facts = Table(
    "facts",
    metadata,
    Column("sequence", Integer, primary_key=True),
    Column("rollout_id", Text, nullable=False),
    Column("made_at", Integer, nullable=False),  # a position in the ledger
    Column("record", Text, nullable=False),  # as it was made; the columns below say how it ended
    Column("ended_at", Integer),
    Column("status", Text),
    Column("invalidated_by_fact_id", Text),
    Column("invalidation_reason", Text),
    Index("ix_facts_active", "rollout_id", "ended_at"),
)

rollouts = Table(
    "rollouts",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("rollout_id", Text, nullable=False, unique=True),
    Column("goals_at", Integer),  # the position of the event that last set its goals
    Column("task", Text),  # none for a rollout that was only appended to
)

queues = Table(
    "queues",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("rollout_id", Text, nullable=False, index=True),
    Column("made_at", Integer, nullable=False),  # a position in the ledger
    Column("record", Text, nullable=False),  # the task at each change of its queue, without the skills
)

entities = Table(
    "entities",
    metadata,
    Column("entity_id", Text, primary_key=True),
    Column("record", Text, nullable=False),
)

placement_evidence = Table(
    "placement_evidence",
    metadata,
    Column("entity_id", Text, primary_key=True),
    Column("stamp_ns", Integer, nullable=False),
)

frames = Table(
    "frames",
    metadata,
    Column("frame_id", Text, primary_key=True),
    Column("camera", Text, nullable=False),
    Column("stamp_ns", Integer, nullable=False),
    Column("jpeg", LargeBinary, nullable=False),
)

rejections = Table(
    "rejections",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("rollout_id", Text, nullable=False, index=True),
    Column("record", Text, nullable=False),
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Integer, nullable=False),
)

# The tables below are new in format 2. The first two follow from the ledger, as the facts do.

places = Table(
    "places",
    metadata,
    Column("sequence", Integer, primary_key=True),
    Column("entity_id", Text, nullable=False, index=True),
    Column("position", Integer, nullable=False),  # of its event in the ledger
    Column("wall_ns", Integer),
    Column("predicate", Text, nullable=False),
    Column("object_id", Text, nullable=False),
    Column("x", Float),
    Column("y", Float),
    Column("z", Float),
    Column("change", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("origin", Integer),  # the sequence of the thing's resting place before this one
    Index("ix_places_time", "entity_id", "wall_ns"),
)

event_index = Table(
    "event_index",
    metadata,
    Column("kind", Text, nullable=False),  # an event's type, or a state that it begins, such as `pressed`
    Column("entity_id", Text, nullable=False),  # of a state
    Column("position", Integer, nullable=False),
    Index("ix_event_index", "kind", "entity_id", "position"),
)

sightings = Table(
    "sightings",
    metadata,
    Column("entity_id", Text, primary_key=True),
    Column("wall_ns", Integer, nullable=False),  # when a camera last showed it
)

blind_spells = Table(
    "blind_spells",
    metadata,
    Column("until_ns", Integer, primary_key=True),  # Unix time; no camera showed any thing in between
    Column("since_ns", Integer, nullable=False),
)

# New in format 3.

tracks = Table(
    "tracks",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("rollout_id", Text, nullable=False, index=True),
    Column("stamp_ns", Integer, nullable=False),  # 0 for how a thing stood as the rollout began
    Column("record", Text, nullable=False),  # the entity, without what it is recognised by
)
