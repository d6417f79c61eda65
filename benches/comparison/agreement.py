"""What it takes for two forms to agree."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Check:
    # The outputs of the last of this many calls are compared. Forms with a state all start from the same one.
    calls: int = 1
    # Sums in different orders differ by rounding. A lost or doubled term is hundreds of times as large.
    tolerance: float = 1e-3
    # Whether terms may cancel. If they cannot, even the smallest outputs must agree relatively.
    cancels: bool = True
    # Only one element in this many is compared.
    stride: int = 1
    # The share of the second output, a gradient, that may differ: rounding decides a few of a million maxima or ReLUs.
    kinks: float = 0

    def difference(self, ours: list[NDArray[Any]], theirs: list[NDArray[Any]]) -> str | None:
        our_sizes, their_sizes = [output.size for output in ours], [output.size for output in theirs]
        if our_sizes != their_sizes:
            return f"its outputs have {their_sizes} elements, expected {our_sizes}"
        for output, (mine, other) in enumerate(zip(ours, theirs, strict=True)):
            unequal = np.flatnonzero(mine != other)
            # A hub's long sum may cancel to near 0, so its rounding is judged by the largest output.
            floor = self.tolerance * max(1, float(np.abs(other).max(initial=0)) / 20) if self.cancels else 0
            wrong = unequal[~np.isclose(mine[unequal], other[unequal], rtol=self.tolerance, atol=floor)]
            if wrong.size > (self.kinks * mine.size if output == 1 else 0):
                first = f"element {wrong[0] * self.stride} is {other[wrong[0]]}, expected {mine[wrong[0]]}"
                return f"{wrong.size} elements of output {output} differ; {first}"
        return None
