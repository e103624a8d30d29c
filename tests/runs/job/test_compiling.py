import numba

from xmtc.runs.job import compiling
from xmtc.support.progress import messages


def kernel_of(module):
    def double(x):
        return 2 * x

    double.__module__ = module
    return numba.njit(double)


def test_only_the_first_of_a_models_kernels_to_compile_is_announced(capsys):
    compiled, new = kernel_of("xmtc_baselines.rng"), kernel_of("xmtc_baselines.rng")
    compiled(1)
    with messages(), compiling.announced():
        assert compiled(1) == kernel_of("xmtc.errors")(1) == 2
        assert capsys.readouterr().err == ""
        assert new(1) == new(1.0) == 2
    assert capsys.readouterr().err.count("Compiling") == 1
