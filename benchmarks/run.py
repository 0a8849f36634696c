"""Time noisetrack beside its peers on one thread, and rewrite the tables in docs/performance.md: `make benchmark`."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import sys
from pathlib import Path

import enhancers
import features
import limits
import particle_filter
import recognizer
from fixture import build_fixture

PAGE = Path(__file__).parents[1] / "docs/performance.md"


def format_peer_table(fixture):
    yield "| Work | noisetrack (µs a frame) | Peer | Peer (µs a frame) | Ratio |\n| --- | ---: | --- | ---: | ---: |"
    for module in (features, recognizer, particle_filter, enhancers):
        for work, ours, peer, theirs in module.compare_with_peers(fixture):
            yield f"| {work} | {ours:.1f} | {peer} | {theirs:.1f} | {theirs / ours:.1f} |"


if __name__ == "__main__":
    fixture = build_fixture(Path(sys.argv[1]))
    for name, rows in (("peers", format_peer_table), ("limits", limits.format_table)):
        table = "\n".join(rows(fixture))
        print(table, end="\n\n")
        start_marker = f"<!-- {name} -->"
        before, rest = PAGE.read_text("utf-8").split(start_marker)
        after = rest[rest.index("<!-- end -->") :]
        PAGE.write_text(f"{before}{start_marker}\n\n{table}\n\n{after}", "utf-8")
