"""Every ratio: python benchmarks/all.py DATA"""

import subprocess
import sys
from pathlib import Path

SUITES = ("whole_job", "questions", "learning", "metrics_network", "metrics", "graphs")

if __name__ == "__main__":
    for suite in SUITES:
        print(f"\n## {suite}\n", flush=True)
        # A process each, so that no suite runs in the heap or thread pools of another.
        script = Path(__file__).with_name(f"{suite}.py")
        subprocess.run([sys.executable, script, *sys.argv[1:]], check=True)
