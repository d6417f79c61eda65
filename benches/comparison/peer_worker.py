"""The peers' side, in one interpreter. `workers.py` describes the requests that it answers."""

import importlib
import importlib.metadata
import importlib.util
import json
import sys
import time
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .install import kiddo_library
from .peers.form import Case, Form
from .rows import ROWS
from .workers import Message

LIBRARIES = ["torch", "torch_geometric", "scipy", "torch_scatter", "torch_cluster", "pykdtree", "faiss"]


def version(library: str) -> str:
    return getattr(importlib.import_module(library), "__version__", "") or importlib.metadata.version(library)


class Peers:
    def __init__(self, wants_gpu: bool) -> None:
        self.device = "cuda" if wants_gpu and torch.cuda.is_available() else "cpu"
        self.libraries: list[str] = []
        self.forms: list[Form] = []

    def describe(self, request: Message) -> Message:
        self.libraries = [name for name in LIBRARIES if name not in request["taken"] and importlib.util.find_spec(name)]
        versions = {name: version(name) for name in self.libraries}
        if "kiddo" not in request["taken"] and kiddo_library():
            versions["kiddo"] = "(benches/kiddo/Cargo.lock)"
            self.libraries.append("kiddo")
        return {
            "versions": versions,
            "torch": torch.__version__ + (" with MKL" if torch.backends.mkl.is_available() else " without MKL"),
            "gpu": torch.cuda.get_device_name() if self.device == "cuda" else None,
            "threads": torch.get_num_threads(),
        }

    def load(self, request: Message) -> Message:
        self.forms = []
        tensors = {name: self.read(array) for name, array in request["arrays"].items()}
        forms = ROWS[request["row"]].peers(Case(tensors, request["sizes"], self.libraries))
        self.forms = [form for form in forms if form.library in self.libraries]
        return {"forms": [[form.library, form.name] for form in self.forms]}

    def save(self, request: Message) -> Message:
        form = self.forms[request["form"]]
        outputs = form.comparable(self.run(form))
        paths: list[str] = []
        for output in outputs if isinstance(outputs, tuple) else [outputs]:
            paths.append(f"{request['prefix']}{len(paths)}")
            torch.as_tensor(output).detach().float().cpu().contiguous().numpy().tofile(paths[-1])
        return {"paths": paths}

    def time(self, request: Message) -> Message:
        form, end = self.forms[request["form"]], time.perf_counter() + request["seconds"]
        times: list[float] = []
        while not times or time.perf_counter() < end:
            start = time.perf_counter()
            outputs = self.run(form)
            times.append((time.perf_counter() - start) * 1e3)
            del outputs
        return {"ms": times}

    def run(self, form: Form) -> Any:
        outputs = form.call()
        if self.device == "cuda":
            torch.cuda.synchronize()
        return outputs

    def read(self, array: Message) -> Tensor:
        tensor = torch.from_numpy(np.fromfile(array["path"], array["dtype"]).reshape(array["shape"]))
        # The copy has PyTorch's own alignment.
        return tensor.to(self.device, tensor.dtype if tensor.is_floating_point() else torch.int64, copy=True)


def main() -> None:
    # PyTorch calls several of its fastest forms beta.
    warnings.simplefilter("ignore")
    replies, sys.stdout = sys.stdout, sys.stderr
    peers = Peers(wants_gpu="--gpu" in sys.argv)
    answers = {"describe": peers.describe, "load": peers.load, "save": peers.save, "time": peers.time}
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = answers[request["do"]](request)
        except (RuntimeError, ValueError, ImportError, OSError) as error:
            reply = {"error": f"{type(error).__name__}: {error}".splitlines()[0]}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
