"""Networks: one twin for each operator, and the execution of a graph.

Maps are (rows, columns, channels). Sums are in float64, and results are rounded to float32 where
docs/reference/operators.md says so, which makes the int8 arithmetic exact.
"""

from huelex.reference.nn.executor import run_graph, run_node
from huelex.reference.nn.operators.image import encode
from huelex.reference.nn.resizing import resize
from huelex.reference.nn.tensors import Tensor

__all__ = ["Tensor", "encode", "resize", "run_graph", "run_node"]
