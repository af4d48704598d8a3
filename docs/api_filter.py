"""Prints a header as Doxygen should see it: the public part, with every comment in its place."""

import re
import sys
from pathlib import Path

DETAIL = re.compile(r"^namespace ((?:hone::)?detail)\b.*?^}  // namespace \1\b.*?$", re.M | re.S)
SHARED_MEMBERS = re.compile(r"^/// The members of .*?^};", re.M | re.S)
C_CALLS = re.compile(
    r"(/\*\* hone_\?[^/]*/)\n#define HONE_CALLS\S* T, R\)(.*?)\nHONE_FOR.*?\n", re.S
)
C_SCALARS = re.compile(r"CALLS\((\w), (\w+), (\w+)\)")


def public_cpp(text: str) -> str:
    """Of `detail`, only the base classes that give public ones their members."""

    def bases(block: re.Match[str]) -> str:
        kept = "\n".join(SHARED_MEMBERS.findall(block[0]))
        return f"namespace {block[1]} {{\n{kept}\n}}" if kept else ""

    return re.sub(r"^ *(friend [\w:]+;|#include .*)$", "", DETAIL.sub(bases, text), flags=re.M)


def public_c(text: str) -> str:
    """Spells out the four forms of each call, each under the comment of its family."""
    scalars = C_SCALARS.findall(text.split("#define HONE_CALLS")[0])

    def forms(family: re.Match[str]) -> str:
        calls = family[2].replace("\\", "").replace("HONE_C_EXPORT", f"\n{family[1]}\n")
        return "".join(
            re.sub(r"\bR\b", real, re.sub(r"\bT\b", scalar, calls)).replace("##p##", letter)
            for letter, scalar, real in scalars
        )

    text = re.sub(
        r"/\* (NOLINT|A program that was compiled)[^/]*/|^#define hone_.*", "", text, flags=re.M
    )
    text = re.sub(r"^/\* ", "/** ", text, flags=re.M).replace(" /* ", " /**< ")
    text = C_CALLS.sub(forms, text)
    text = re.sub(r"^#(define HONE_(C_EXPORT|FOR_EACH)(.*\\\n)*.*|undef.*)$", "", text, flags=re.M)
    return text.replace("HONE_C_EXPORT", "").replace("/** ", "/** @file\n * ", 1)


def main() -> None:
    path = Path(sys.argv[1])
    public = public_c if path.suffix == ".h" else public_cpp
    print(public(path.read_text()))


if __name__ == "__main__":
    main()
