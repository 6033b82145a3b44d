"""How sound maps onto meaning: C-FBSF features, LDL-AURIS mappings and their cross-validation.

A function has its command's name, and a keyword its flag's. Wherever the command takes a file, the
function also takes the thing itself: an array, a data frame or a mapping of words to vectors.

>>> import sonolex
>>> store = sonolex.from_ngrams(["cat", "cats", "dog", "dogs"])
>>> sonolex.evaluate(store, simulate="word").predictions["rank"].tolist()
[1, 1, 1, 1]

`sonolex.sklearn` has an estimator, and `sonolex.neural` has forms and meanings from networks.
"""

from . import _native, _r
from ._analyses import demo, evaluate, isomorphy, lexicon, produce, score, shifts, study
from ._errors import DeviceError, Error, FileError, InputError, Note, UsageError
from ._folds import Folds, folds
from ._machine import bench, devices
from ._model import Model, fit, open_model, predict, trials
from ._network import Network
from ._result import Figure, Result
from ._store import Store
from ._stores import export, extract, from_matrix, from_ngrams, import_, inspect, open_store
from ._voicing import voicing_pretrain, voicing_run, voicing_score

__version__: str = _native.VERSION

if _r.IS_HOST:
    _r.keep_missing_values()

__all__ = [
    "DeviceError",
    "Error",
    "Figure",
    "FileError",
    "Folds",
    "InputError",
    "Model",
    "Network",
    "Note",
    "Result",
    "Store",
    "UsageError",
    "bench",
    "demo",
    "devices",
    "evaluate",
    "export",
    "extract",
    "fit",
    "folds",
    "from_matrix",
    "from_ngrams",
    "import_",
    "inspect",
    "isomorphy",
    "lexicon",
    "open_model",
    "open_store",
    "predict",
    "produce",
    "score",
    "shifts",
    "study",
    "trials",
    "voicing_pretrain",
    "voicing_run",
    "voicing_score",
]
