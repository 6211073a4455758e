"""Runs Brian2's own standalone tests on the tuned device, and those that fail there on the stock one.

Usage: brian2_tests.py [PYTEST_ARGUMENT]...

It takes about a quarter of an hour, and exits with 1 if a test fails on the tuned device alone.
"""

import re
import subprocess
import sys
import tempfile
from os import environ

SUITE_SCRIPT = """
import sys, brian2, spiking.device
brian2.test([], test_standalone=sys.argv[1], test_codegen_independent=False, test_in_parallel=[],
            additional_args=["-rfE", "--tb=short", "--show-capture=no", *sys.argv[2:]])
"""


def collect_failures(device: str, *selection: str) -> set[str]:
    """Run the selected tests on ``device``, and return the identifiers of those that fail."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        process = subprocess.run(
            [sys.executable, "-c", SUITE_SCRIPT, device, *selection],
            cwd=temporary_directory,
            env={**environ, "SPIKING_CACHE": temporary_directory, "TMPDIR": temporary_directory},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
    print(process.stdout)
    if not re.search(r"\d+ (passed|failed)", process.stdout):
        sys.exit(f"No test ran on {device}.")
    return set(re.findall(r"^(?:FAILED|ERROR) \S*?(\w+\.py\S*)", process.stdout, re.MULTILINE))


tuned_failures = collect_failures("spiking", *sys.argv[1:])
keyword_expression = " or ".join(test.rpartition("::")[2].partition("[")[0] for test in tuned_failures)
stock_failures = collect_failures("cpp_standalone", "-k", keyword_expression) if tuned_failures else set()
print("Fail on both devices:", sorted(tuned_failures & stock_failures) or "none")
print("Fail on the tuned device alone:", sorted(tuned_failures - stock_failures) or "none")
sys.exit(bool(tuned_failures - stock_failures))
