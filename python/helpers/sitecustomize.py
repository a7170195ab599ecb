"""Lists the files that a probe's reference or generator runs or reads, but for Python's own and installed ones.

Python imports a module of this name when it starts. The list is the file `imports` beside it.
"""

import importlib
import os
import re
import sys
from typing import Any, Set, Tuple

_HERE = os.path.dirname(os.path.abspath(__file__))
_PYTHONS_OWN = (os.path.dirname(os.__file__) + os.sep, os.path.join(sys.prefix, "bin", ""))
_FOLDERS_OF_OTHERS = re.compile(r"/((site|dist)-packages|__pycache__|[^/]+\.(egg|dist)-info)(/|$)")
_seen: Set[str] = set()


def _note(event: str, arguments: Tuple[Any, ...]) -> None:
    if event == "exec":
        name = getattr(arguments[0], "co_filename", None)
    elif event == "import":  # It names a file only for an extension module.
        name = arguments[1]
    elif event == "ctypes.dlopen":
        name = arguments[0]
    elif event == "open" and arguments[2] & os.O_ACCMODE != os.O_WRONLY:
        name = arguments[0]
    else:
        return
    if not isinstance(name, (str, os.PathLike)) or str(name) in _seen:
        return
    _seen.add(str(name))
    path = os.path.abspath(name)
    if path.startswith(_PYTHONS_OWN) or _FOLDERS_OF_OTHERS.search(path):
        return
    with open(os.path.join(_HERE, "imports"), "ab") as imports:
        imports.write(os.fsencode(path) + b"\0")


def _run_the_hidden_one() -> None:
    """The installation may have a module of this name too."""
    this = sys.modules.pop(__name__)
    hidden = [place for place, folder in enumerate(sys.path) if os.path.abspath(folder) == _HERE]
    for place in reversed(hidden):
        del sys.path[place]
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError:
        pass
    finally:
        sys.path.insert(0, _HERE)
        sys.modules.setdefault(__name__, this)


sys.addaudithook(_note)
_run_the_hidden_one()
