"""Runs every timing, each in its own process, and prints Markdown tables.

    BRAINMRI_TEST_DATA=DATA python benchmarks/everything.py

Each script names the peers that it needs.
"""

import subprocess
import sys
from pathlib import Path

from workloads import header

KERNELS = ("glcm_kernels", "lssvm_kernels", "lvq_kernels", "pnn_kernels")
OTHERS = ("whole_runs", "commands", "every_component", "duplicates", "large_audit")


def main():
    header("Case", "Ours", "Peer", "Its time", "Ratio", "Target")
    sys.stdout.flush()
    for name in (*KERNELS, *OTHERS):
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)


if __name__ == "__main__":
    main()
