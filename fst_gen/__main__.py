"""Lets `python -m fst_gen` stand for `fst-gen`."""

from fst_gen.cli.main import main

if __name__ == "__main__":
    main()
