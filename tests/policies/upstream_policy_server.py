"""Runs in upstream's own environment: its server and input checks, with the test in the model's place.

Arguments: the preset, a port, and a connection on which requests go to the test and chunks come back.
"""

import asyncio
import sys
from multiprocessing.connection import Connection
from pathlib import Path
from types import SimpleNamespace

import numpy as np

preset, port, test = sys.argv[1], int(sys.argv[2]), Connection(int(sys.argv[3]))


def model(request):
    test.send(request)
    if isinstance(chunk := test.recv(), Exception):
        raise chunk
    return chunk


def serve_pi(server, inputs, outputs):
    from openpi.models.model import ModelType

    def infer(request):
        inputs(ModelType.PI05)(request)
        return outputs()({"actions": np.pad(model(request), [(0, 0), (0, 24)])})  # a model's are 32 wide

    server(SimpleNamespace(infer=infer, reset=lambda: None), "127.0.0.1", port).serve_forever()


def serve_g05():
    import serve_policy
    import torch
    import yaml

    def infer(batch):
        (request,) = batch
        newest = {key: {k: v[-1].numpy() for k, v in request[key].items()} for key in ("images", "state")}
        chunk = model(newest | {"task": request["task"]})
        return [{part: torch.tensor(steps, dtype=torch.float32)[None] for part, steps in chunk.items()}]

    processors = {
        name: SimpleNamespace(shape_meta=settings["shape_meta"], num_obs_steps=1, pad_token_id=0)
        for data in ("droid", "r1lite")
        for name, settings in yaml.safe_load(Path(f"configs/data/{data}.yaml").read_bytes())[
            "processors"
        ].items()
    }
    serve_policy.PolicyInferencer = lambda *_, **__: SimpleNamespace(infer=infer)
    mixture = serve_policy.MixtureProcessor(processors)
    asyncio.run(serve_policy.serve(serve_policy.handler, None, mixture, "127.0.0.1", port))


if preset == "droid":
    from openpi.policies.droid_policy import DroidInputs, DroidOutputs
    from openpi.serving.websocket_policy_server import WebsocketPolicyServer

    serve_pi(WebsocketPolicyServer, DroidInputs, DroidOutputs)
elif preset == "robomme":
    from mme_vla_suite.policies.robomme_policy import RoboMMEInputs, RoboMMEOutputs
    from mme_vla_suite.serving.websocket_policy_server import WebsocketPolicyServer

    serve_pi(WebsocketPolicyServer, RoboMMEInputs, RoboMMEOutputs)
else:
    serve_g05()
