"""peak memory with 10,000 short threads and with 1,000 children"""
from bench import programs
from bench.harness import Bench

COUNTS = {"threads": 10_000, "children": 1_000}


def run(bench: Bench) -> None:
    tasks = programs.compile_c("tasks", bench.directory)
    results = {f"{count} {kind}": bench.against_peers([tasks, kind, str(count)], peers=[])
               for kind, most in COUNTS.items() for count in (most // 10, most)}
    bench.peer_table(results)
    # The profile has a line for each thread, so a little growth is its due.
    for kind, most in COUNTS.items():
        many, few = (results[f"{count} {kind}"]["tare"] for count in (most, most // 10))
        bench.target(f"peak memory with {most} {kind} over that with a tenth",
                     many.peak_bytes / few.peak_bytes, at_most=1.25)
