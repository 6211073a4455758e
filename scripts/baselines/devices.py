"""Selects a Brian2 standalone device for a baseline script, and makes its binary print its times."""

import brian2 as b2

# Set-up is everything before the loop: allocating, connecting, initialising and preparing the spike queues.
TIMER_CODE = {
    "before_network_run": """
        const std::clock_t _loop_start = std::clock();
        const auto _loop_wall_start = std::chrono::steady_clock::now();
    """,
    "after_network_run": r"""
        std::cout << "{\"loop_cpu_s\": " << double(std::clock() - _loop_start) / CLOCKS_PER_SEC
            << ", \"loop_wall_s\": "
            << std::chrono::duration<double>(std::chrono::steady_clock::now() - _loop_wall_start).count()
            << ", \"setup_cpu_s\": " << double(_loop_start) / CLOCKS_PER_SEC << "}" << std::endl;
    """,
}


def select_device(name, directory):
    """Activate and seed the device ``name``, for a script that calls ``run`` once."""
    if name == "spiking":
        import spiking.device  # noqa: F401
    b2.set_device(name, directory=directory)
    b2.seed(1)
    for slot, code in TIMER_CODE.items():
        b2.device.insert_code(slot, code)
