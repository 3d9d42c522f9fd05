"""Cores go to the workers, so the numerical libraries get one thread each."""

# Their pools size themselves from these when they load.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
