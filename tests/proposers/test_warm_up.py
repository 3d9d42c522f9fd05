import shutil

from udsr_cli.expression.compilation import cache_folder
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.stages.progress import COMPILING


def test_a_cache_file_that_was_cut_short_is_compiled_again(udsr, write_table, tmp_path):
    prepare_kernels(print)
    copy = shutil.copytree(cache_folder(), tmp_path / "kernels" / cache_folder().name)
    cut = {path: path.stat().st_size // 2 for path in copy.glob("sampling._obeys*")}
    for path, size in cut.items():
        path.write_bytes(path.read_bytes()[:size])
    table = write_table(x=range(1, 21), y=range(2, 42, 2))
    shown = udsr("solve", table, env={"UDSR_CACHE_DIR": str(tmp_path)})
    assert COMPILING in shown.stderr and "y = 2*x" in shown.stdout
    assert {path.suffix for path in cut if path.stat().st_size > cut[path]} == {".nbi", ".nbc"}
