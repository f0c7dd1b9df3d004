"""Counting an array's cells without making another array.

Numba allocates the mask in `(cells > 0).sum()`, which for a small array costs far more than the
count. In a function whose globals have `REWRITTEN`, these forms become a loop with the same result:

    (cells > 0).sum()   np.sum(cells == 8)   np.count_nonzero(cells < 8)   np.count_nonzero(cells)
"""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.core.ir_utils import build_definitions, find_callname, guard
from numba.core.rewrites import Rewrite, register_rewrite
from numba.extending import overload, register_jitable

REWRITTEN = "<counts are rewritten>"
_COMPARISONS = operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge


def _count(compare: Any, left: Any, right: Any) -> Any:
    """`np.sum(compare(left, right))`, in compiled code."""


@overload(_count, jit_options={"forceinline": True})
def _choose_count(compare, left, right):  # type: ignore[no-untyped-def]
    def in_a_loop(compare, left, right):  # type: ignore[no-untyped-def]
        count = 0
        for cell in left.flat:
            count += compare(cell, right)
        return count

    if (
        isinstance(left, types.Array)
        and left.dtype == types.uint8
        and isinstance(right, types.Integer)
    ):
        return in_a_loop
    return lambda compare, left, right: np.sum(compare(left, right))


@register_jitable(forceinline=True)
def _count_nonzero(cells: Any) -> Any:
    return _count(operator.ne, np.asarray(cells), 0)


@register_rewrite("before-inference")
class _Counts(Rewrite):
    def match(self, function: Any, block: Any, *_: Any) -> bool:
        self.function, self.block = function, block
        return REWRITTEN in function.func_id.func.__globals__ and any(
            self._rewrite(each) for each in list(block.find_insts(ir.Assign))
        )

    def apply(self) -> Any:
        self.function._definitions = build_definitions(self.function.blocks)
        return self.block

    def _rewrite(self, statement: Any) -> bool:
        call = statement.value
        if not _is_expression(call, "call") or call.kws or call.vararg:
            return False
        name, owner = guard(find_callname, self.function, call) or (None, None)
        is_method = (
            isinstance(owner, ir.Var) and name == "sum" and not call.args and call.func.is_temp
        )
        is_numpys = isinstance(owner, str) and owner == "numpy" and len(call.args) == 1
        if not (is_method or (is_numpys and name in ("sum", "count_nonzero"))):
            return False
        counted = owner if is_method else call.args[0]
        if mask := self._unnamed_mask(counted):
            compare = self._constant(mask.value.fn, mask)
            arguments = [compare, mask.value.lhs, mask.value.rhs]
            mask.value = ir.Expr.call(self._constant(_count, mask), arguments, (), mask.loc)
            statement.value = counted
            if is_method:
                self.block.body.remove(self.block.find_variable_assignment(call.func.name))
        elif name == "count_nonzero":
            call.func = self._constant(_count_nonzero, statement)
        return bool(mask) or name == "count_nonzero"

    def _unnamed_mask(self, variable: Any) -> Any:
        """The statement that makes this variable, if it is a comparison that nothing else reads."""
        made = self.block.find_variable_assignment(variable.name)
        if not (made and _is_expression(made.value, "binop") and made.value.fn in _COMPARISONS):
            return None
        statements = (each for block in self.function.blocks.values() for each in block.body)
        mentions = sum(variable in each.list_vars() for each in statements)
        return made if variable.is_temp and mentions == 2 else None

    def _constant(self, value: Any, before: Any) -> Any:
        variable = self.block.scope.redefine("$counting", before.loc)
        place = [id(each) for each in self.block.body].index(id(before))
        assignment = ir.Assign(ir.Global(value.__name__, value, before.loc), variable, before.loc)
        self.block.body.insert(place, assignment)
        return variable


def _is_expression(value: Any, kind: str) -> bool:
    return isinstance(value, ir.Expr) and value.op == kind
