"""Runs the NEON kernels under qemu-user, on copies of a program's tensors."""

import ctypes
import shutil
import subprocess
import types
from pathlib import Path

import numpy as np

from baselines.engines.compiled import program

COMPILER, EMULATOR = "aarch64-linux-gnu-gcc", "qemu-aarch64"
SOURCES = Path(__file__).parents[2] / "baselines/engines/compiled"  # A wheel has no headers.
# It reads the sizes, the instructions with offsets for addresses, and the memory.
SERVER = """
#include <stdio.h>
#include <stdlib.h>
#include "kernels.h"
int main(void) {
    for (int64_t n[4]; fread(n, sizeof n, 1, stdin); fflush(stdout)) {
        Instruction lines[n[0]];
        char *memory = malloc(n[3]);
        if (!fread(lines, sizeof lines, 1, stdin) || !fread(memory, n[3], 1, stdin)) return 1;
        for (int i = 0; i < n[0]; i++)
            for (Matrix *m = lines[i].operands; m < lines[i].operands + MOST_OPERANDS; m++)
                if (m->at) m->at = memory + ((int64_t)m->at - 1);
        run_program(lines, n[0], n[1], n[2]);
        fwrite(memory, n[3], 1, stdout);
        free(memory);
    }
}"""


def is_possible():
    return shutil.which(COMPILER) and shutil.which(EMULATOR)


def use_neon(patch, folder):
    """Gives the call that ends the emulator."""
    (folder / "server.c").write_text(SERVER)
    flags = ["-O2", "-static", "-DNEON", "-I", SOURCES]
    subprocess.run([COMPILER, *flags, "server.c", "-o", "server"], cwd=folder, check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen([EMULATOR, folder / "server"], **pipes)

    def run(self):
        tensors = [t for _, operands in self.instructions for t in operands if t is not None]
        regions = []
        for start, size in sorted({(s.data_ptr(), s.nbytes()) for s in storages(tensors)}):
            if regions and start < sum(regions[-1]):  # Views of one numpy array overlap.
                regions[-1][1] = max(regions[-1][1], start + size - regions[-1][0])
            else:
                regions.append([start, size])
        starts, sizes = np.array(regions).T
        offsets = np.cumsum(sizes) - sizes
        code = (
            np.frombuffer(self._arguments[0], np.int64).reshape(len(self.instructions), -1).copy()
        )
        addresses = code[:, 1::7]
        own = np.searchsorted(starts, addresses, "right") - 1
        addresses += (addresses > 0) * (1 + offsets[own] - starts[own])
        server.stdin.write(
            np.array([len(code), *self.stack, sizes.sum()]).tobytes() + code.tobytes()
        )
        server.stdin.writelines(ctypes.string_at(*region) for region in regions)
        server.stdin.flush()
        for start, size in regions:
            ctypes.memmove(start, server.stdout.read(size), size)

    patch.setattr(program, "_kernels", types.SimpleNamespace(can_search=lambda: False))
    patch.setattr(program.Program, "__call__", run)
    return server.communicate


def storages(tensors):
    return [tensor.untyped_storage() for tensor in tensors]
