#!/usr/bin/python3
"""PyOpenCL's arrays, reductions and scans, each compared with NumPy."""

import sys

import numpy
import pyopencl
import pyopencl.array


def main() -> int:
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    host = numpy.arange(5000, dtype=numpy.int32) % 17
    device = pyopencl.array.to_device(queue, host)

    results = {
        "arithmetic": ((3 * device + device * device).get(), 3 * host + host * host),
        "dot product": (pyopencl.array.dot(device, device).get(), host.dot(host)),
        "prefix sums": (pyopencl.array.cumsum(device).get(), host.cumsum()),
    }
    right = {name: numpy.array_equal(*pair) for name, pair in results.items()}
    for name, is_right in right.items():
        print(f"{name} on {queue.device.name}: {'correct' if is_right else 'WRONG'}")
    return 0 if all(right.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
