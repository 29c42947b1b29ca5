"""The classes that a model file may hold."""

from importlib import import_module
from typing import Any, ClassVar, Self

KINDS: dict[str, type] = {}  # by the name that a file knows each by


class Storable:
    """A dataclass of fst-gen's own, or a class with `to_stored()` and `from_stored(**that)`."""

    names_of_files: ClassVar[tuple[str, ...]] = ()  # fields that are stored without their folders

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("fst_gen."):
            KINDS[cls.__name__] = cls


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
