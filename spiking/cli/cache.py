"""``spiking cache``"""

from typing import Literal

from spiking.compilation import cache


def command(action: Literal["show", "clear"] = "show", /) -> None:
    """Show or empty the cache of compiled models. Set SPIKING_CACHE to move it.

    Parameters
    ----------
    action
        `clear` removes only the files that this package wrote.
    """
    if action == "clear":
        cache.clear_entries()
    print(f"Cache: {cache.get_root()}")
    for kind, usage in cache.compute_disk_usage().items():
        print(f"  {kind:<9} {usage.entry_count:4} entries {usage.byte_count / 1e6:8.1f} MB")
