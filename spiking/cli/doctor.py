"""``spiking doctor``"""

import shlex

from spiking.compilation import cache
from spiking.compilation.toolchain import get_toolchain
from spiking.result import get_package_versions
from spiking.workflows.doctor import get_fast_path_support, verify_simulation


def command() -> None:
    """Check that this machine can compile and run a model."""
    print("Versions:", ", ".join(f"{name} {version}" for name, version in get_package_versions().items()))
    print("Cache:   ", cache.get_root())
    toolchain = get_toolchain()
    print(f"Compiler: {shlex.join(toolchain.command)} ({toolchain.version})")
    print("Binaries:", "tuned to this processor" if toolchain.is_native else "portable")
    for name, is_supported in get_fast_path_support().items():
        print(f"Fast path: {name}: {'yes' if is_supported else 'no; models run correctly without it'}")
    verify_simulation()
    print("A test model compiled, ran and gave the exact answer.")
