"""The classes that a model file may hold."""

import reprlib
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any, ClassVar, Self

_LONGEST_REPR = 120
KINDS: dict[str, type] = {}  # by the name that a file knows each by


class Storable:
    """A dataclass of fst-gen's own, or a class with `to_stored()` and `from_stored(**that)`."""

    names_of_files: ClassVar[tuple[str, ...]] = ()  # fields that are stored without their folders

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("fst_gen."):
            KINDS[cls.__name__] = cls
        if cls.__repr__ is Storable.__repr__:  # or `dataclass` would write a long one
            cls.__repr__ = Storable.__repr__  # type: ignore[method-assign]

    def made_from(self) -> list[str]:
        """The names of its files, as far as it knows them; several may stand in one."""
        return [self.name] if "name" in self.names_of_files else []  # type: ignore[attr-defined]

    def __repr__(self) -> str:
        own: Any = self
        shown = [field.name for field in fields(own) if field.repr] if is_dataclass(own) else []
        values = ", ".join(f"{name}={reprlib.repr(getattr(self, name))}" for name in shown)
        return f"{type(self).__name__}({values if len(values) < _LONGEST_REPR else '...'})"


class Opened:
    """For a dataclass whose constructor opens a file, so that its fields go in another way."""

    @classmethod
    def from_stored(cls, **fields: Any) -> Self:
        made = cls.__new__(cls)
        vars(made).update(fields)
        return made


def class_of_kind(kind: str) -> Any:
    """Looks among fst-gen's own reviewers and authors. Nothing that a file names is imported."""
    if kind not in KINDS:
        from pkgutil import walk_packages

        for package in map(import_module, ("fst_gen.reviewers", "fst_gen.authors")):
            for module in walk_packages(package.__path__, f"{package.__name__}."):
                if kind not in KINDS:
                    import_module(module.name)
    return KINDS[kind]
