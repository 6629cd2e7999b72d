"""Compiles the kernels with NVRTC, which needs no GPU. Run as a module, it prints what each uses."""

import re

import dvl
from dvl.devices.cuda.device import CudaDevice
from dvl.devices.cuda.kernels import OPTIONS, source
from dvl.devices.cuda.runtime import Runtime
from dvl.nn import SGD
from tests.devices.cuda.emulator import EmulatedCupy
from tests.sets import random_problem


def launches_of(network, optimiser=SGD(), noise=None):
    """The kernels that the product launches for one training step."""
    launched = []
    runtime = Runtime(EmulatedCupy())
    runtime.record = lambda launches: lambda: launched.extend(launch.kernel for launch in launches)
    parameters, faces, samples = random_problem(network)
    CudaDevice(runtime, network, parameters, faces).train(
        samples, samples.ids()[:32], 32, optimiser, 0, noise
    )
    return launched


def compile_for(names, architecture):
    """Each kernel's registers, bytes of shared memory, and bytes spilled or on the stack."""
    from cuda.bindings import nvrtc

    _, program = nvrtc.nvrtcCreateProgram(source().encode(), b"dvl.cu", 0, [], [])
    for name in names:
        nvrtc.nvrtcAddNameExpression(program, name.encode())
    # CuPy adds -ftz=true to the options that it is given.
    options = [*OPTIONS, "-ftz=true", f"--gpu-architecture={architecture}", "--ptxas-options=-v"]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [option.encode() for option in options])
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS and b"warning" not in log, log.decode()
    used = {}
    for name in names:
        symbol = nvrtc.nvrtcGetLoweredName(program, name.encode())[1].decode()
        entry = log.decode().split(f"entry function '{symbol}'")[1].split("entry function")[0]
        shared = re.search(r"(\d+) bytes smem", entry)
        spilled = sum(map(int, re.findall(r"(\d+) bytes (?:stack frame|spill)", entry)))
        used[name] = (
            int(re.search(r"Used (\d+) registers", entry)[1]),
            int(shared[1]) if shared else 0,
            spilled,
        )
    return used


if __name__ == "__main__":
    step = launches_of(dvl.verification_network())
    for kernel, (registers, shared, spilled) in compile_for(step, "sm_80").items():
        print(f"{kernel:72}{registers:4} registers {shared:6} B shared {spilled} B spilled")
