"""Simulates a classic network on GeNN's CPU back end, built in the working directory, and prints JSON.

Usage: run_genn.py NAME DURATION_SCALE
"""

import json
import sys

import genn_held_out
import genn_tuning

if __name__ == "__main__":
    simulate = (vars(genn_tuning) | vars(genn_held_out))[f"simulate_{sys.argv[1].replace('-', '_')}"]
    print(json.dumps(simulate(float(sys.argv[2]))))
