"""Answers questions of memory about a plain colour video from a still camera."""

from robomem.perception.clips.question import Answer, ask

__all__ = ["Answer", "ask"]
