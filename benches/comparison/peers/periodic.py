"""All pairs of atoms within `r` in a periodic cell, in both directions and with their shifts."""

from typing import Any

import numpy as np

from .form import Case, Form, Forms


def radius_periodic(case: Case) -> Forms:
    x, cell = (case.tensors[name].double().cpu().numpy() for name in ["x", "cell"])

    def sums(found: Any) -> Any:
        receivers, senders, shifts = found
        squares = np.square(x[senders] + shifts @ cell - x[receivers]).sum(1)
        return np.bincount(receivers.astype(np.int64), squares, len(x))

    if vesin := case.library("vesin"):
        # The list keeps its buffers between calls, and lends them.
        search = vesin.NeighborList(cutoff=case.numbers["r"], full_list=True)
        yield Form("vesin", "NeighborList.compute", lambda: search.compute(x, cell, True, "ijS", copy=False), sums)
