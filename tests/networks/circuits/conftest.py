import re
from functools import cache
from pathlib import Path

import pytest

import spiking

INDEX_PAGE = Path(__file__).parents[3] / "docs" / "circuits" / "index.md"


@pytest.fixture(scope="session")
def get_default_run():
    """Return each circuit's run at its defaults, which is computed once."""
    return cache(lambda name, form: spiking.run(name, form=form))


@pytest.fixture(scope="session")
def example():
    """The variables of the manual's examples of composing and editing a circuit."""
    variables = {}
    section = INDEX_PAGE.read_text().partition("## Composing your own")[2]
    for code in re.findall(r"```python\n(.*?)```", section, re.DOTALL):
        exec(code, variables)
    return variables
