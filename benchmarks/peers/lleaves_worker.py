"""Times lleaves on request. It runs in its own environment, since it needs an old llvmlite."""

import sys
import time
from pathlib import Path

import lleaves
import numpy as np

model_file = Path(sys.argv[1])
rows = np.load(sys.argv[2])
model = lleaves.Model(str(model_file))
# Its default is to inline the trees, which takes too long to compile for a large model.
settings = {"fblocksize": 1, "finline": False} if model_file.stat().st_size > 4e6 else {}
start = time.process_time()
model.compile(**settings, cache=str(model_file.with_suffix(".o")))
compile_time = model_file.with_suffix(".seconds")
if not compile_time.exists():
    compile_time.write_text(str(time.process_time() - start))
np.save(sys.argv[3], model.predict(rows, n_jobs=1))
print(compile_time.read_text(), flush=True)

singles = [row[None] for row in rows[: int(sys.argv[4])]]
for request in sys.stdin:
    start = time.perf_counter()
    if request.strip() == "batch":
        model.predict(rows, n_jobs=1)
    else:
        for single in singles:
            model.predict(single, n_jobs=1)
    print(time.perf_counter() - start, flush=True)
