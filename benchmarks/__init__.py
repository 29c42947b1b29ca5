"""Timings beside other generators, run by `make bench`."""
