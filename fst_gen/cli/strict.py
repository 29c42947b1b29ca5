"""A command that drops no option: by itself, the parser keeps only the last of several."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from fst_gen.errors import FstGenError

_ADVICE = {"--like": " To pool several texts, give them all to `fst-gen compile reviewer`."}


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                flag = option.opts[0]
                raise FstGenError(
                    f"{flag} is given {times} times. Keep one.{_ADVICE.get(flag, '')}"
                )
        return super().parse_args(ctx, args)
