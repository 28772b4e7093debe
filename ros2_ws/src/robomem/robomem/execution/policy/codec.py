"""msgpack with arrays, as the policy servers write it. PyPI's msgpack-numpy is another format."""

from typing import Any

import msgpack
import numpy as np

_NUMBERS = "biuf"  # numpy's kinds; an array of objects would be read as pointers


def pack(message: Any, *, bytes_keys: bool) -> bytes:
    """Encode a message that has arrays. openpi wants an array's keys as bytes, and G0.5 as strings."""

    def describe(array: Any) -> dict[Any, Any]:
        fields = {
            "__ndarray__": True,
            "data": array.tobytes(),
            "dtype": array.dtype.str,
            "shape": array.shape,
        }
        return {key.encode() if bytes_keys else key: value for key, value in fields.items()}

    return msgpack.packb(message, default=describe)


def unpack(frame: bytes) -> Any:
    """Decode a message from either kind of server, or raise ValueError."""
    try:
        return msgpack.unpackb(frame, object_hook=_revive, strict_map_key=False)
    except (KeyError, TypeError, OverflowError, SyntaxError) as error:
        raise ValueError(f"a malformed array: {error}") from error


def _revive(fields: dict[Any, Any]) -> Any:
    fields = {key.decode() if isinstance(key, bytes) else key: value for key, value in fields.items()}
    if "__npgeneric__" in fields:
        return fields["data"]
    if "__ndarray__" not in fields:
        return fields
    dtype = np.dtype(fields["dtype"])
    if dtype.kind not in _NUMBERS:
        raise ValueError(f"an array of {dtype}, not of numbers")
    return np.frombuffer(fields["data"], dtype).reshape(fields["shape"])
