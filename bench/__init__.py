"""Speed and memory, as ratios to peers in the same run. See ./dev bench --help."""
