"""What the worker's warm process imports, once, for all the jobs that fork from it."""

import gc

import numpy as np
import psutil  # noqa: F401
import scipy.ndimage
import scipy.signal  # noqa: F401
import snakemake.cli  # noqa: F401  multiprocessing imports the parent's main script again in each child.

import noisetrack.jobs.steps.compensate_and_decode
import noisetrack.jobs.steps.train_model
import noisetrack.jobs.steps.tune_on_dev
import noisetrack.jobs.worker
import noisetrack.recognizers.hmm.model  # noqa: F401
from noisetrack._kernels.numerics import softmax_rows

softmax_rows(np.zeros((1, 1), np.float32))  # The first kernel initializes numba, which takes 0.3 s.
# Freeing a large block raises glibc's thresholds for returning memory, so that each utterance's arrays reuse the pages
# of the previous one's. Page faults otherwise take a tenth of the decoding time.
np.empty(30 << 20, np.uint8)
gc.freeze()  # A collection in a child would otherwise copy every page of the heap.
