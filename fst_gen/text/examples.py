"""Where the bundled example grammars, their data and their rules are."""

import os
from pathlib import Path

from fst_gen.text.files import PathLike


def example_grammars() -> Path:
    """The folder of example grammars and their data: in the installed package, or in a clone."""
    package = Path(__file__).parents[1]
    return package / "grammars" if (package / "grammars").is_dir() else package.parent / "grammars"


def or_example(path: PathLike) -> PathLike:
    """grammars/NAME means the bundled example of that name, unless the user has such a folder."""
    example = example_grammars() / Path(path).name
    is_example = Path(path).parent == Path("grammars") and not os.path.lexists("grammars")
    return example if is_example and example.is_file() else path
