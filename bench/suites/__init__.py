"""Each module here is a suite, found by its name.

It has a one-line docstring, and a function `run(bench: Bench) -> None` that measures with
`bench.compare` and reports with `bench.table` and `bench.target`.
"""
