"""The environment that gives the numerical libraries one thread each, since workers take cores."""

# Their pools size themselves from these when they load.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
