"""What componentize-py imports before it takes the snapshot. The order of the steps matters."""

import gc
import importlib

from toolbay_runtime import archive, loading, patches

patches.install()
archive.keep_time_zones()
loading.load_plugin()

# The standard library imports these on first use, and compiling them would slow every call.
for module in ["_strptime", "encodings.ascii", "encodings.idna", "encodings.latin_1", "encodings.utf_8_sig"]:
    importlib.import_module(module)

from toolbay_runtime.exports import *  # noqa: E402, F403

archive.seal()
# A collection would write to every object, and so copy every page of the snapshot.
gc.collect()
gc.freeze()
