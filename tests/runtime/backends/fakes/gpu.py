# ruff: noqa: N802 (the names are CUDA's)
"""A strict stand-in for CUDA's runtime. It checks our logic, and proves nothing about a GPU.

Work is queued, and done only when its stream is synchronised. A call that CUDA would refuse or
crash on raises `Misuse`, which the code under test cannot take for an error of CUDA's.
"""

import ctypes
import inspect
from collections import Counter
from itertools import count
from types import SimpleNamespace

import numpy as np
from cuda.bindings import runtime as real

Error = real.cudaError_t
OK = Error.cudaSuccess


class Misuse(BaseException):
    pass


def require(condition, what):
    if not condition:
        raise Misuse(what)


class Stream:
    def __init__(self):
        self.queue, self.captured, self.invalidated = [], None, False

    def __int__(self):
        return id(self)

    def add(self, work):
        (self.queue if self.captured is None else self.captured).append(work)


class Gpu:
    def __init__(self):
        self.name, self.capability, self.driver = b"Fake GPU", (8, 6), 12060
        self.error = Error.cudaErrorLaunchFailure
        """What a failing call returns."""
        self.calls = Counter()
        self.failing = {}
        """For a call's name, how many more times it succeeds."""
        self.pinned, self.device, self.streams, self.graphs, self.executables = {}, {}, {}, {}, {}
        self._addresses = count(1 << 60, 1 << 32)

    @property
    def held(self):
        return [*self.pinned, *self.device, *self.streams, *self.graphs, *self.executables]

    def __getattr__(self, name):
        """Calls are held to the real signatures, and constants are the real ones."""
        original = getattr(real, name)
        if not inspect.isroutine(original):
            return original

        def call(*arguments):
            inspect.signature(original).bind(*arguments)
            if self.fails(name):
                return self.error, None
            result = getattr(type(self), f"_{name}")(self, *arguments)
            if isinstance(result, Error):
                return result, None
            return (OK,) if result is None else (OK, result)

        return call

    def fails(self, name):
        self.calls[name] += 1
        if name in self.failing:
            self.failing[name] -= 1
        if failed := self.failing.get(name, 0) < 0:
            for stream in self.streams.values():
                stream.invalidated |= stream.captured is not None
        return failed

    def memory(self, blocks, address, size):
        inside = [start for start, b in blocks.items() if 0 <= address - start <= len(b) - size]
        require(inside, f"{size} bytes at {address} lie outside every block of their kind")
        return blocks[inside[0]][address - inside[0] :][:size]

    def stream(self, handle):
        require(int(handle) in self.streams, "no such stream")
        return self.streams[int(handle)]

    def _free(self, table, key):
        require(not any(stream.queue for stream in self.streams.values()), "work is in flight")
        require(table.pop(key, None) is not None, "freed twice, or never made")

    def _cudaGetDevice(self):
        return 0

    def _cudaGetLastError(self):
        return None

    def _cudaDriverGetVersion(self):
        return self.driver

    def _cudaGetDeviceProperties(self, device):
        major, minor = self.capability
        return SimpleNamespace(name=self.name, major=major, minor=minor, multiProcessorCount=8)

    def _cudaHostAlloc(self, size, flags):
        block = np.frombuffer((ctypes.c_ubyte * size)(), np.uint8)
        self.pinned[block.ctypes.data] = block
        return block.ctypes.data

    def _cudaMalloc(self, size):
        self.device[address := next(self._addresses)] = np.full(size, 255, np.uint8)
        return address

    def _cudaFreeHost(self, address):
        self._free(self.pinned, address)

    def _cudaFree(self, address):
        self._free(self.device, address)

    def _cudaStreamCreateWithFlags(self, flags):
        stream = Stream()
        return self.streams.setdefault(int(stream), stream)

    def _cudaStreamDestroy(self, stream):
        self._free(self.streams, int(stream))

    def _cudaMemcpyAsync(self, to, source, size, kind, stream):
        sides = {
            real.cudaMemcpyKind.cudaMemcpyHostToDevice: (self.device, self.pinned),
            real.cudaMemcpyKind.cudaMemcpyDeviceToHost: (self.pinned, self.device),
        }[kind]
        self.stream(stream).add(
            lambda: np.copyto(self.memory(sides[0], to, size), self.memory(sides[1], source, size))
        )

    def _cudaStreamSynchronize(self, handle):
        stream = self.stream(handle)
        require(stream.captured is None, "synchronised while capturing")
        while stream.queue:
            stream.queue.pop(0)()

    def _cudaStreamBeginCapture(self, handle, mode):
        require(self.stream(handle).captured is None, "already capturing")
        self.stream(handle).captured = []

    def _cudaStreamEndCapture(self, handle):
        stream = self.stream(handle)
        require(stream.captured is not None, "not capturing")
        if stream.invalidated:
            stream.captured, stream.invalidated = None, False
            return Error.cudaErrorStreamCaptureInvalidated
        self.graphs[graph := next(self._addresses)], stream.captured = stream.captured, None
        return graph

    def _cudaGraphInstantiate(self, graph, flags):
        self.executables[executable := next(self._addresses)] = self.graphs[graph]
        return executable

    def _cudaGraphLaunch(self, executable, stream):
        self.stream(stream).queue += self.executables[executable]

    def _cudaGraphDestroy(self, graph):
        self._free(self.graphs, graph)

    def _cudaGraphExecDestroy(self, executable):
        self._free(self.executables, executable)
