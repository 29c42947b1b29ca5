"""Turning the dataclasses of `fst_gen.options` into typer's options."""

import dataclasses
import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any

import typer

Command = Callable[..., None]

AuthorArgument = Annotated[
    str,
    typer.Argument(
        metavar="AUTHOR",
        help="A text, a folder, - for standard input, a model, a .grammar, a Tracery .json, "
        "a .jsonl file of alternatives, an OpenFst, OpenGrm or ARPA file, "
        "or hf:NAME or hf:FOLDER for a language model.",
    ),
]
OutputOption = Annotated[
    str, typer.Option("-o", "--output", metavar="FILE", help="Where to write.")
]
ArcType = Annotated[
    str | None,
    typer.Option(metavar="log|standard", help="The semiring of an .fst file; log by default."),
]
KeepSource = Annotated[
    bool,
    typer.Option("--keep-source", help="Keep the source's words in order, for a later --max-copy."),
]
OptionalOutput = Annotated[
    str | None,
    typer.Option("-o", "--output", metavar="FILE", help="Write here, not to standard output."),
]


def with_options(*only: str) -> Callable[[Command], Command]:
    """Spread each dataclass parameter of a command into options: all, or these groups and names."""

    def decorate(command: Command) -> Command:
        parameters, bundles = [], {}
        for parameter in inspect.signature(command).parameters.values():
            if not dataclasses.is_dataclass(parameter.annotation):
                parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
                continue
            fields = [
                field
                for field in dataclasses.fields(parameter.annotation)
                if not only or {field.name, field.metadata["group"]} & set(only)
            ]
            bundles[parameter] = [field.name for field in fields]
            parameters += map(_parameter, fields)

        @wraps(command)
        def spread(**values: Any) -> None:
            for parameter, names in bundles.items():
                given = {name: value for name in names if (value := values.pop(name)) is not None}
                values[parameter.name] = parameter.annotation(**given)
            command(**values)

        spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return spread

    return decorate


def _parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    about = field.metadata
    option = typer.Option(
        about["flag"] or "--" + field.name.replace("_", "-"),
        metavar=about["metavar"] or None,
        help=about["help"],
        rich_help_panel=about["group"],
    )
    repeatable = field.type == Sequence[str]
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if repeatable else field.default,
        annotation=Annotated[list[str] | None if repeatable else field.type, option],
    )
