"""The peers' side, in one interpreter. `workers.py` describes the requests that it answers."""

import gc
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

from .cells import CELLS
from .install import kiddo_library
from .peers.form import Case, Form
from .rows import ROWS
from .workers import Message


def version(library: str) -> str:
    return getattr(importlib.import_module(library), "__version__", "") or importlib.metadata.version(library)


class Peers:
    def __init__(self, wants_gpu: bool) -> None:
        self.device = "cuda" if wants_gpu and torch.cuda.is_available() else "cpu"
        self.libraries: list[str] = []
        self.forms: list[Form] = []

    def describe(self, request: Message) -> Message:
        self.libraries = [name for name in request["wanted"] if name != "kiddo" and importlib.util.find_spec(name)]
        versions = {name: version(name) for name in self.libraries}
        if "kiddo" in request["wanted"] and kiddo_library():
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
        # An optimizer of the last row may hold gigabytes in a cycle of references.
        gc.collect()
        tensors = {name: self.read(array) for name, array in request["arrays"].items()}
        sizes = {name: value for name, value in request["settings"].items() if isinstance(value, int)}
        numbers = {name: value for name, value in request["settings"].items() if isinstance(value, float)}
        forms = (ROWS | CELLS)[request["row"]].peers(Case(tensors, sizes, numbers, self.libraries))
        self.forms = [form for form in forms if form.library in self.libraries]
        return {"forms": [[form.library, form.name] for form in self.forms]}

    def save(self, request: Message) -> Message:
        form = self.forms[request["form"]]
        for _ in range(request["calls"] - 1):
            self.run(form)
        outputs, ms = self.run(form)
        outputs = form.comparable(outputs)
        paths: list[str] = []
        for output in outputs if isinstance(outputs, tuple) else [outputs]:
            paths.append(f"{request['prefix']}{len(paths)}")
            elements = torch.as_tensor(output).detach().flatten()[:: request["stride"]]
            elements.float().cpu().contiguous().numpy().tofile(paths[-1])
        return {"paths": paths, "ms": ms}

    def time(self, request: Message) -> Message:
        form, end = self.forms[request["form"]], time.perf_counter() + request["seconds"]
        times: list[float] = []
        while not times or time.perf_counter() < end:
            times.append(self.run(form)[1])
        return {"ms": times}

    def run(self, form: Form) -> tuple[Any, float]:
        """The outputs of one call, and its milliseconds."""
        start = time.perf_counter()
        outputs = form.call()
        if self.device == "cuda":
            torch.cuda.synchronize()
        return outputs, (time.perf_counter() - start) * 1e3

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
