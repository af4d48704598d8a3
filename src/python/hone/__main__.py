"""Runs a Python program with NumPy's and SciPy's `solve` and `lstsq` sent to hone."""

import argparse
import os
import runpy
import sys

from . import patch


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hone", description=__doc__)
    parser.add_argument("--summary", action="store_true", help="list the calls taken and passed on")
    parser.add_argument("--all-sizes", action="store_true", help="take small calls too, for a try")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the program is a module")
    parser.add_argument("command", nargs=argparse.PARSER, help="the program, and its arguments")
    given = parser.parse_args()
    program = given.command[0]
    if not given.is_module and not os.path.exists(program):
        parser.error(f"there is no file {program!r}. For a module, give -m")
    sys.argv = given.command
    with patch(summary=given.summary, all_sizes=given.all_sizes):
        if given.is_module:
            runpy.run_module(program, run_name="__main__", alter_sys=True)
        else:
            # Python put the working folder there, and would have put the script's.
            if not sys.flags.safe_path:
                sys.path[0] = os.path.dirname(os.path.realpath(program))
            runpy.run_path(os.path.abspath(program), run_name="__main__")


if __name__ == "__main__":
    main()
