"""Checks an installed wheel. It imports the modules that its arguments name, in that order."""

import importlib
import sys

for name in sys.argv[1:]:
    importlib.import_module(name)

import hone  # noqa: E402
import numpy as np  # noqa: E402
import threadpoolctl  # noqa: E402

a = np.random.default_rng(0).uniform(-1, 1, (700, 700))
x, report = hone.solve(a, a.sum(1), precision="fp32", fallback=False, threads=2, return_report=True)
assert report.ok and np.allclose(x, 1)

pools = [pool["filepath"] for pool in threadpoolctl.threadpool_info()]
assert any("hone.libs" in path for path in pools), pools
assert not any(path.startswith(("/usr/lib", "/lib")) and "gomp" in path for path in pools), pools

if "torch" in sys.argv:
    import torch
    from sklearn.cluster import KMeans

    tensor = torch.from_numpy(a)
    assert np.allclose(hone.torch.solve(tensor, tensor @ torch.ones(700).double()), 1)
    assert len(set(KMeans(2, random_state=0).fit_predict(a))) == 2
