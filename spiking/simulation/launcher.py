"""The entry point of the short-lived process that builds one program. It skips work that no build needs."""

import atexit
import gc
import runpy
import sys


def run_generator() -> None:
    gc.disable()
    atexit.register(gc.freeze)  # the interpreter collects at exit, even so
    # Brian2 imports all of Matplotlib to export pylab's names. Without pylab, it exports NumPy's.
    sys.modules["pylab"] = None  # type: ignore[assignment]
    import brian2  # noqa: F401

    del sys.modules["pylab"]
    gc.freeze()  # Network.run collects explicitly
    runpy.run_module("spiking.device.generate", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    run_generator()
