#include <benchmark/benchmark.h>

#include "known_loop.h"

static void loop(benchmark::State &state)
{
    const auto passes = static_cast<uint64_t>(state.range(0));

    while (state.KeepRunning())
        known_loop(passes);
}

// The first run also pays for the dynamic loader's binding.
BENCHMARK(loop)->Arg(1)->Arg(1000)->Arg(2000)->Iterations(64);
BENCHMARK_MAIN();
