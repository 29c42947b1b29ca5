"""Laying out a network's weights for the few rows that one step of a tree has."""

from functools import partial
from typing import Any

_USUAL_ROWS = 8
_MOST_WEIGHTS = 1_000_000_000  # each is held twice, since some networks read theirs directly


def pack_for_few_rows(model: Any, torch: Any) -> None:
    """On a CPU, torch repacks a matrix for every product with more than one row, which takes as
    long as the product. So each is packed once, by the operators that `torch.compile` uses.
    """
    operators = torch.ops.mkldnn
    layers = [layer for layer in model.modules() if type(layer) is torch.nn.Linear]
    if not (
        (model.device.type, model.dtype) == ("cpu", torch.float32)
        and hasattr(operators, "_reorder_linear_weight")
        and sum(layer.weight.numel() for layer in layers) <= _MOST_WEIGHTS
    ):
        return

    def product(packed: Any, bias: Any, rows: Any) -> Any:
        return operators._linear_pointwise(rows, packed, bias, "none", [], "")

    for layer in layers:
        packed = operators._reorder_linear_weight(layer.weight.detach(), _USUAL_ROWS)
        layer.forward = partial(product, packed, layer.bias)
