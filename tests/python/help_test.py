"""What `help()` says of every public function and method."""

import doctest
import inspect
import re

import hone
import numpy as np
import pytest

CONSTRUCTED = (hone.Lu, hone.Cholesky, hone.Qr, hone.nn.Mlp)
CLASSES = (*CONSTRUCTED, hone.LuFactors, hone.CholeskyFactors, hone.QrFactors)
PUBLIC = {
    *CONSTRUCTED,
    hone.torch.solve,
    *filter(inspect.isfunction, (getattr(hone, name) for name in hone.__all__)),
    *(
        member
        for kind in CLASSES
        for name, member in inspect.getmembers(kind, inspect.isroutine)
        if not name.startswith("_")
    ),
}
KEYWORDS = {"options": hone.Options, "training": hone.nn.Training}


@pytest.mark.parametrize("function", sorted(PUBLIC, key=lambda one: one.__qualname__))
def test_every_parameter_is_listed_and_the_example_runs(function, tmp_path, monkeypatch):
    text = inspect.getdoc(function)
    names = set(inspect.signature(function).parameters) - {"self"}
    for name in names & KEYWORDS.keys():
        names |= KEYWORDS[name].__annotations__.keys()
    entries = re.findall(r"^[ *]*([\w, ]+?)(?: : .*)?$", text.partition("Parameters")[2], re.M)
    assert names <= {name for entry in entries for name in entry.split(", ")}

    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, {"hone": hone, "np": np}, "", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
