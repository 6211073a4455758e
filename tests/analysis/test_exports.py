import ast
import inspect

import pytest

from spiking import analysis


def test_lazy_exports_match_type_checking_imports():
    imports = {
        alias.name: node.module
        for node in ast.walk(ast.parse(inspect.getsource(analysis)))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("spiking.")
        for alias in node.names
    }
    assert sorted(imports) == sorted(analysis.__all__)
    assert imports == {name: f"spiking.analysis.{module}" for name, module in analysis._LAZY_EXPORTS.items()}
    assert all(hasattr(analysis, name) for name in imports)


def test_unknown_export_raises_attribute_error():
    with pytest.raises(AttributeError, match="'welsh'"):
        _ = analysis.welsh
