"""The closest row of `y` for each row of `x`, with any index built inside the call."""

import ctypes
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..install import kiddo_library
from .form import Case, Form, Forms

# Past this width a tree visits every point, and takes minutes.
WIDEST_TREE = 16
# A block of distances that stays in the cache.
BLOCK_ELEMENTS = 1 << 21


def nearest(case: Case) -> Forms:
    x, y = case.tensors["x"], case.tensors["y"]
    queries, points = x.cpu().numpy(), y.cpu().numpy()

    def form(library: str, name: str, call: Callable[[], Any]) -> Form:
        return Form(library, name, call, squared_distances)

    def squared_distances(index: Any) -> Tensor:
        """Libraries may choose different rows where two are within rounding of each other."""
        return (x - y[torch.as_tensor(index, dtype=torch.long, device=x.device).flatten()]).square().sum(1)

    if cluster := case.library("torch_cluster"):
        yield form("torch_cluster", "nearest", lambda: cluster.nearest(x, y))
    if x.shape[1] > WIDEST_TREE:
        yield form("torch", "addmm and argmin", lambda: by_product(x, y))
        if faiss := case.library("faiss"):
            yield form("faiss", "knn", lambda: faiss.knn(queries, points, 1)[1])
        return
    if "kiddo" in case.libraries and x.shape[1] == 3:
        kiddo, host_x, host_y = ctypes.CDLL(str(kiddo_library())), x.cpu(), y.cpu()
        yield form("kiddo", "query_batch", lambda: by_kiddo(kiddo, host_x, host_y))
    if case.library("pykdtree"):
        from pykdtree.kdtree import KDTree

        yield form("pykdtree", "KDTree.query", lambda: KDTree(points).query(queries, sqr_dists=True)[1].view("int32"))
    if case.library("scipy"):
        from scipy.spatial import cKDTree

        threads = torch.get_num_threads()
        yield form("scipy", "cKDTree.query", lambda: cKDTree(points).query(queries, workers=threads)[1])


def by_product(x: Tensor, y: Tensor) -> Tensor:
    norms, blocks = y.square().sum(1), x.split(max(1, BLOCK_ELEMENTS // len(y)))
    return torch.cat([torch.addmm(norms, block, y.T, alpha=-2).argmin(1) for block in blocks])


def by_kiddo(kiddo: ctypes.CDLL, x: Tensor, y: Tensor) -> Tensor:
    out, pointer, size = torch.empty(len(x), dtype=torch.int32), ctypes.c_void_p, ctypes.c_size_t
    kiddo.nearest(pointer(x.data_ptr()), size(len(x)), pointer(y.data_ptr()), size(len(y)), pointer(out.data_ptr()))
    return out
