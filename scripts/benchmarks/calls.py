"""Measures the CPU time and memory of a call in this process, and formats Markdown tables."""

import time
import tracemalloc


def measure_cpu_time(function, *arguments, time_budget_s=1):
    """Repeat a call for ``time_budget_s``, and return its minimum CPU time and its result."""
    durations = []
    while sum(durations) < time_budget_s and len(durations) < 100:
        start_time = time.process_time()
        result = function(*arguments)
        durations.append(time.process_time() - start_time)
    return min(durations), result


def measure_peak_memory(function, *arguments):
    """Return the peak memory that a call allocates, in MB."""
    tracemalloc.start()
    function(*arguments)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes / 1e6


def format_markdown_table(header, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))
