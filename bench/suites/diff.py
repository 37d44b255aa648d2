"""a diff of two cc1 profiles, against one native run of cc1"""
from bench import measure
from bench.harness import Bench, slowdown
from bench.programs import speed_suite


def run(bench: Bench) -> None:
    cc1 = speed_suite()["cc1"]
    # cc1plus is mostly the same stripped code at other addresses: the hard case for matching.
    counted = {
        "cc1": cc1,
        "cc1-O3": [word.replace("-O2", "-O3") for word in cc1],
        "cc1plus": [cc1[0] + "plus", "-fpermissive", *cc1[1:]],
    }
    for name, command in counted.items():
        measure.run([str(bench.tare), "count", "-o", f"{name}.tare", "--", *command],
                    bench.directory)
    diffs = {f"diff with {name}": [str(bench.tare), "diff", "cc1.tare", f"{name}.tare"]
             for name in ("cc1-O3", "cc1plus")}
    results = bench.compare({"native": cc1, **diffs})
    bench.table(["command", "s", "over native", "MiB"],
                ([name, result.seconds, slowdown(results, name), result.peak_mib]
                 for name, result in results.items()))
    for name in diffs:
        bench.target(f"{name}, over one native cc1 run", slowdown(results, name), at_most=1)
