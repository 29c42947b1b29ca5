"""Checking the types of a public call's arguments, so that a wrong one is shown the right call."""

import inspect
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, wraps
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from fst_gen.errors import FstGenError

Called = TypeVar("Called", bound=Callable[..., Any])

_signature = cache(inspect.signature)


def called_like(example: str) -> Callable[[Called], Called]:
    """For a function or a class. Each argument must fit its annotation, as far as that is plain."""

    def decorate(called: Any) -> Any:
        if isinstance(called, type):
            called.__init__ = decorate(called.__init__)  # type: ignore[misc]
            return called

        @wraps(called)
        def checked(*given: Any, **named: Any) -> Any:
            signature = _signature(called)
            for name, value in signature.bind(*given, **named).arguments.items():
                parameter = signature.parameters[name]
                for each in value if parameter.kind is parameter.VAR_POSITIONAL else [value]:
                    if not _fits(each, parameter.annotation):
                        raise FstGenError(
                            f"{name} cannot be the {type(each).__name__} {reprlib.repr(each)}. "
                            f"Call it like {example}."
                        )
            return called(*given, **named)

        return checked

    return decorate


def _fits(value: Any, annotation: Any) -> bool:
    kind, inner = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        return any(_fits(value, each) for each in inner)
    if kind is Literal:
        return isinstance(value, str)
    if kind in (int, float):  # numpy's and Decimal's will do
        return isinstance(value, numbers.Number) and (kind is float or value % 1 == 0)  # type: ignore[operator]
    if kind in (Iterable, Sequence):
        if isinstance(value, str | bytes) or not isinstance(value, Iterable):
            return False
        # One that can be read only once is left unread.
        one_of_each = {type(v): v for v in value}.values() if isinstance(value, Sequence) else ()
        return all(_fits(v, inner[0]) for v in one_of_each)
    if kind is Mapping:
        return isinstance(value, Mapping)
    is_plain = isinstance(kind, type) and kind not in (bool, Any, inspect.Parameter.empty)
    return not is_plain or isinstance(value, kind)
