"""The wire format. test_policy_upstream.py checks it against upstream's own code, where that is installed."""

import numpy as np
import pytest

from robomem.execution.policy.codec import pack, unpack

MESSAGE = {"state": np.array([[1.0, -2.0]], np.float32), "prompt": "é"}
# As `packb` wrote MESSAGE: openpi_client.msgpack_numpy's, then g05.utils.websocket's.
WRITTEN = {
    True: "82a5737461746584c40b5f5f6e6461727261795f5fc3c40464617461c4080000803f0000"
    "00c0c4056474797065a33c6634c4057368617065920102a670726f6d7074a2c3a9",
    False: "82a5737461746584ab5f5f6e6461727261795f5fc3a464617461c4080000803f000000c0"
    "a56474797065a33c6634a57368617065920102a670726f6d7074a2c3a9",
}


@pytest.mark.parametrize("bytes_keys", [True, False], ids=["openpi", "g05"])
def test_it_writes_and_reads_upstreams_bytes(bytes_keys):
    frame = bytes.fromhex(WRITTEN[bytes_keys])
    assert pack(MESSAGE, bytes_keys=bytes_keys) == frame
    np.testing.assert_equal(unpack(frame), MESSAGE)
