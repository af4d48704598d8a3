"""Shows hone to threadpoolctl as a BLAS, which is what users limit to tame linear algebra."""

import threadpoolctl

from . import _hone


class Controller(threadpoolctl.LibController):  # type: ignore[misc]
    user_api = "blas"
    internal_api = "hone"
    filename_prefixes = ("_hone",)
    check_symbols = ("hone_python_threads",)

    def get_num_threads(self) -> int:
        return int(self.dynlib.hone_python_threads())

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.hone_python_limit_threads(num_threads)

    def get_version(self) -> str:
        return _hone.version


def register() -> None:
    threadpoolctl.register(Controller)
