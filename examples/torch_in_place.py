#!/usr/bin/env python3
"""A PyOpenCL kernel works in place on a PyTorch tensor, with no copy and no wait on the host."""

import ctypes
import sys
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

import numpy
import pyopencl
import torch

SOURCE = """
kernel void scale(global float* values, float factor) { values[get_global_id(0)] *= factor; }
"""
CudaWork = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)


def extension(context: Any, name: str, result: Any, *parameters: Any) -> Any:
    """A function of cl_cuttle.h."""
    find = ctypes.CDLL("libOpenCL.so.1").clGetExtensionFunctionAddressForPlatform
    find.restype, find.argtypes = c_void_p, [c_void_p, c_char_p]
    address = find(context.devices[0].platform.int_ptr, name.encode())
    if not address:
        sys.exit(f"The OpenCL driver has no {name}: run this under `cuttle run`.")
    return CFUNCTYPE(result, *parameters)(address)


def buffer_over(context: Any, tensor: Any) -> Any:
    """The tensor must be contiguous, and outlive the buffer's commands."""
    parameters = c_void_p, c_uint64, c_uint64, c_size_t, c_void_p
    create = extension(context, "clCreateBufferFromPointerCUTTLE", c_void_p, *parameters)
    status = c_int()
    handle = create(context.int_ptr, 0, tensor.data_ptr(), tensor.nbytes, ctypes.byref(status))
    if status.value != 0:
        raise RuntimeError(f"OpenCL error {status.value}")
    return pyopencl.Buffer.from_int_ptr(handle, retain=False)


def with_stream(queue: Any, action: Callable[[Any], None]) -> None:
    """Calls `action` with the queue's CUDA stream, as the queue's next command."""

    def work(stream: int, _pointers: int, _user_data: int) -> int:
        action(torch.cuda.ExternalStream(stream))
        return 0

    parameters = c_void_p, CudaWork, c_void_p, c_uint, c_void_p, c_uint, c_void_p, c_void_p
    enqueue = extension(queue.context, "clEnqueueCudaWorkCUTTLE", c_int, *parameters)
    if status := enqueue(queue.int_ptr, CudaWork(work), None, 0, None, 0, None, None):
        raise RuntimeError(f"OpenCL error {status}")


def main() -> int:
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    scale = pyopencl.Program(context, SOURCE).build().scale

    tensor = torch.arange(1 << 20, dtype=torch.float32, device="cuda")
    values = buffer_over(context, tensor)
    pytorch = torch.cuda.current_stream()

    tensor += 1
    with_stream(queue, lambda opencl: opencl.wait_stream(pytorch))
    scale(queue, tensor.shape, None, values, numpy.float32(3))
    with_stream(queue, pytorch.wait_stream)
    tensor -= 3

    right = torch.equal(tensor.cpu(), 3 * torch.arange(1 << 20, dtype=torch.float32))
    print(f"OpenCL on a PyTorch tensor on {queue.device.name}: {'correct' if right else 'WRONG'}")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
