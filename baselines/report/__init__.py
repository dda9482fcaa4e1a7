"""Statistics, tables and figures of stored runs. None of it plays an episode, or needs torch.

This package is also the verb: `from baselines import report`, and then `report("out/runs")`.
"""

import sys
from types import ModuleType
from typing import Any


class _Verb(ModuleType):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        from baselines.report.writing import report

        return report(*args, **kwargs)


sys.modules[__name__].__class__ = _Verb
