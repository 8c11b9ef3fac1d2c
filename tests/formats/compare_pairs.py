"""Prints how each pair of Circle files differs, by the shared reader that has no code of ours.

    compare_pairs.py TOOLS_FOLDER A1 B1 A2 B2 ...

One line for each pair: the places that differ, separated by spaces.
"""

import sys

sys.dont_write_bytecode = True
sys.path.insert(0, sys.argv[1])

from circle_compare import differences, read  # noqa: E402

for first, second in zip(sys.argv[2::2], sys.argv[3::2]):
    print(" ".join(line.split(":")[0] for line in differences(read(first), read(second))))
