"""The machine code of the kernels that few processors can run. Usage: kernels_test.py PROGRAM"""

import re
import sys
import unittest
from collections import Counter

from tree import run

PROGRAM = sys.argv.pop(1)
HEADER = run("objdump", "--file-headers", PROGRAM)
IS_X86 = "x86-64" in HEADER


def functions(objdump):
    """The address and text of each instruction, by the name of its function."""
    listing = run(objdump, "--disassemble", "--demangle", "--no-show-raw-insn", PROGRAM)
    found = {}
    for name, body in re.findall(r"^\w+ <(.*)>:\n((?:.+\n)+)", listing, re.MULTILINE):
        lines = re.findall(r"^ *(\w+):\s+(.*)$", body, re.MULTILINE)
        found[name] = [(int(address, 16), " ".join(text.split())) for address, text in lines]
    return found


def inner_loops(code, instruction):
    """The loops that have this instruction, and no branch back but their own."""
    spans = []
    for address, text in code:
        branch = re.match(r"(?:j\w+|b\.\w+|cbn?z \w+,) (\w+) <", text)
        if branch and int(branch[1], 16) <= address:
            spans.append((int(branch[1], 16), address))
    loops = [
        [text for address, text in code if first <= address <= last]
        for first, last in spans
        if not any(first <= other < last for _, other in spans)
    ]
    return [loop for loop in loops if mnemonics(loop)[instruction] and "ret" not in loop]


def mnemonics(lines):
    return Counter(text.split()[0] for text in lines)


class Kernels(unittest.TestCase):
    def kernel(self, product):
        (name,) = (
            name for name in self.code if re.search(rf"::multiply_(scaled_)?tile<.*{product}", name)
        )
        return self.code[name]


@unittest.skipUnless(IS_X86, "not an x86-64 program")
class Amx(Kernels):
    @classmethod
    def setUpClass(cls):
        cls.code = functions("objdump")

    def check_products(self, product, instruction, passes):
        lines = [text for _, text in self.kernel(f"matrix::{product}")]
        # In this syntax the operands are B, A and C.
        step = [
            "tileloadd 4",
            "tileloadd 6",
            f"{instruction} 6 4 0",
            "tileloadd 7",
            f"{instruction} 7 4 1",
            "tileloadd 5",
            f"{instruction} 6 5 2",
            f"{instruction} 7 5 3",
        ]
        found = [
            " ".join([text.split()[0], *re.findall(r"%tmm(\d)", text)])
            for text in lines
            if "%tmm" in text
        ]
        self.assertEqual([text for text in found if text in step], step * passes)
        ends = {f"{name} {tile}" for name in ("tilezero", "tilestored") for tile in range(4)}
        self.assertEqual(set(found) - set(step), ends)

    def test_bf16(self):
        self.check_products("Bf16Product", "tdpbf16ps", 1)

    def test_int16(self):
        self.check_products("Int16Product", "tdpbssd", 3)

    def test_int8(self):
        self.check_products("ByteProduct", "tdpbssd", 1)

    def test_the_configuration_is_a_constant_that_no_store_has_to_reach(self):
        load = self.code["hone::detail::amx::acquire()"][0:2]
        self.assertRegex(str(load), r"ldtilecfg \w+\(%rip\).*configuration")

    def test_the_registers_are_released(self):
        self.assertIn(
            "tilerelease", [text for _, text in self.code["hone::detail::amx::release()"]]
        )


@unittest.skipIf(IS_X86, "not an AArch64 program")
class Arm(Kernels):
    @classmethod
    def setUpClass(cls):
        cls.code = functions("aarch64-linux-gnu-objdump")

    @staticmethod
    def cycles(lines, core):
        source = "".join(re.sub(r"\w+ <.*", "0", text.split("//")[0]) + "\n" for text in lines)
        report = run(
            "llvm-mca-22", "-mtriple=aarch64", f"-mcpu={core}", "-iterations=500", input=source
        )
        return int(re.search(r"Total Cycles: +(\d+)", report)[1])

    def check_near_peak(self, product, instruction, count):
        loops = inner_loops(self.kernel(product), instruction)
        loops = sorted(loops, key=len, reverse=True)[:count]
        self.assertEqual(len(loops), count)
        for loop in loops:
            alone = [text for text in loop if text.startswith(instruction)]
            for core in ("neoverse-v1", "neoverse-v2", "neoverse-n2"):
                share = self.cycles(alone, core) / self.cycles(loop, core)
                print(f"{product} on {core}: {share:.0%} of the peak of {instruction}")
                with self.subTest(core=core):
                    self.assertGreaterEqual(share, 0.8)

    def test_fp32(self):
        self.check_near_peak("LaneProduct<float>", "fmla", 1)

    def test_fp64(self):
        self.check_near_peak("LaneProduct<double>", "fmla", 1)

    def test_bf16(self):
        self.check_near_peak("matrix::Bf16Product", "bfmmla", 1)

    def test_int16(self):
        self.check_near_peak("matrix::Int16Product", "smmla", 3)

    def test_int8(self):
        self.check_near_peak("matrix::ByteProduct", "smmla", 1)


if __name__ == "__main__":
    unittest.main()
