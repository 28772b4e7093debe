"""Notices from a server's token count that it read only a part of the prompt.

Ollama drops the start of a prompt that exceeds its context window, and answers as if nothing had happened.
"""

from robomem.models.model import Request

_PICTURE_TOKENS = 256  # Gemma 3's for a picture of any size, so a larger estimate may be too high
_LEAST_SHARE = 0.7  # of the estimate; a tokenizer would need 5.7 characters a token to count so few
_WINDOWS = [2**power for power in range(11, 21)]
_WINDOW_SLACK = 8  # tokens that a server keeps from the start, or leaves free


def truncation_fault(request: Request, read_tokens: int, picture_tokens: int | None) -> str:
    """Return an error message if `read_tokens` is too few for the request, and else an empty string."""
    limit = _PICTURE_TOKENS if picture_tokens is None else picture_tokens
    sent = request.text_tokens + sum(min(picture.tokens, limit) for picture in request.pictures)
    fills_window = any(abs(read_tokens - window) <= _WINDOW_SLACK for window in _WINDOWS)
    if read_tokens >= sent * (1 if fills_window else _LEAST_SHARE):
        return ""
    return (
        f"the prompt was cut: the server read {read_tokens:,} of about {sent:,} tokens; enlarge its context "
        "window (Ollama: OLLAMA_CONTEXT_LENGTH) or lower planner.image_width. If this model spends fewer "
        f"than {limit} tokens on a picture, set its picture_tokens"
    )
