"""Uses hone from outside its checkout, and compiles the manual's samples against the package.

Usage: package_test.py BUILD, a finished build with CUDA and MPI.
It also needs git, pkg-config and gfortran.
"""

import os
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from tree import ROOT, run, samples

BUILD = Path(sys.argv.pop(1)).resolve()
CONSUMERS = ROOT / "tests" / "package"
RELEASED = ROOT / "tests" / "released"
STRICT = ["-Wall", "-Wextra", "-Werror"]


def as_functions(found):
    """One file with each sample as the body of a function, and their includes on top."""
    includes, bodies = [], []
    for number, (page, first_line, text) in enumerate(found):
        lines = text.splitlines()
        includes += [line for line in lines if line.startswith("#include")]
        body = "\n".join("" if line.startswith("#include") else line for line in lines)
        bodies.append(f'void sample_{number}() {{\n#line {first_line} "{page}"\n{body}\n}}')
    return "\n".join([*includes, f'#include "{ROOT}/tests/tree/given.hpp"', *bodies])


def as_one_program(programs):
    """It runs the one whose number is its argument. They share the time that Eigen takes."""
    includes = {line for text in programs for line in re.findall(r"#include .*", text)}
    bodies = [
        re.sub(r"#include .*", "", text).replace("main()", f"program_{number}()").rstrip("}\n")
        + "\nreturn 0;}"
        for number, text in enumerate(programs)
    ]
    calls = [f"if (chosen == {n}) return program_{n}();" for n in range(len(programs))]
    start = "int main(int count, char** words) { int chosen = count > 1 ? atoi(words[1]) : -1;"
    return "\n".join([*sorted(includes), *bodies, start, *calls, "}"])


class Package(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """Unpacks the CPack archive, which is an installation that has been moved."""
        home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", home / "archive")
        shutil.unpack_archive(next((home / "archive").glob("*.tar.gz")), home / "moved")
        shutil.rmtree(home / "archive")
        cls.prefix = next((home / "moved").iterdir())
        cls.libraries = next(cls.prefix.rglob("libhone.so")).parent
        os.environ["PKG_CONFIG_PATH"] = str(cls.libraries / "pkgconfig")
        os.environ["CMAKE_PREFIX_PATH"] = str(cls.prefix)

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def build(self, consumer, *options):
        source = shutil.copytree(CONSUMERS / consumer, self.folder / "source")
        run("cmake", "-S", source, "-B", self.folder, *options)
        run("cmake", "--build", self.folder)

    def compile(self, name, text, compiler, module, *options):
        (self.folder / name).write_text(text)
        flags = run("pkg-config", "--cflags", module).replace("-I/usr/", "-isystem /usr/").split()
        run(compiler, name, *flags, *options, cwd=self.folder)

    def link_and_run(self, name, text, compiler, module, *options):
        libraries = run("pkg-config", "--libs", module).split()
        rpath = f"-Wl,-rpath,{self.libraries}"
        self.compile(name, text, compiler, module, *options, *libraries, rpath)
        return run(self.folder / "a.out")

    def test_cpp_from_the_package(self):
        self.build("cpp", "-DHONE_COMPONENTS=cuda;mpi")
        self.assertEqual(run(self.folder / "header-only"), "4\n")
        self.assertEqual(run(self.folder / "fast-math"), "passed " * 4)

    def test_cpp_from_git_without_openmp(self):
        commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
        self.build("cpp", f"-DHONE_URL=file://{ROOT}", f"-DHONE_TAG={commit}")
        self.assertEqual(run(self.folder / "header-only"), "1\n")
        self.assertEqual(list((self.folder / "_deps" / "hone-build").rglob("*.o")), [])

    def test_cpp_by_pkg_config(self):
        text = (CONSUMERS / "cpp" / "main.cpp").read_text()
        printed = self.link_and_run("main.cpp", text, "c++", "hone-compiled", "-std=c++20")
        self.assertEqual(printed, "4\n")

    def test_c(self):
        self.build("c")
        run(self.folder / "consumer")

    def test_fortran(self):
        self.build("fortran")
        run(self.folder / "consumer")

    def test_released_programs_still_work(self):
        for number, release in enumerate((RELEASED, RELEASED / "9df6014")):
            build = self.folder / str(number)
            run("sha256sum", "--check", "SHA256SUMS", cwd=release)
            run("cmake", "-S", release, "-B", build)
            run("cmake", "--build", build)
            run("ctest", "--output-on-failure", "--no-tests=error", cwd=build)

    def test_a_missing_component_is_explained(self):
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\n"
            "find_package(hone REQUIRED COMPONENTS fortran)"
        )
        with self.assertRaisesRegex(AssertionError, r"no\s+component\s+fortran"):
            run("cmake", ".", cwd=self.folder)

    def test_each_kind_of_program_configures_alone(self):
        """The quick start and the benchmarks leave the tests out."""
        kinds = ("TESTS", "EXAMPLES", "BENCHMARKS")
        for chosen in kinds:
            options = [f"-DHONE_BUILD_{kind}={int(kind == chosen)}" for kind in kinds]
            with self.subTest(kind=chosen):
                run("cmake", "-S", ROOT, "-B", self.folder, "-DHONE_BUILD_CUDA=OFF", *options)

    def test_programs_and_paths(self):
        for program in ("hone-solve", "hone-train"):
            last_line = run(self.prefix / "bin" / program, "--help").strip().splitlines()[-1]
            self.assertRegex(last_line, f"^ +{program} ")
        for file in [*self.prefix.rglob("*.cmake"), *self.prefix.rglob("*.pc")]:
            self.assertNotIn(str(ROOT), file.read_text())

    def test_each_public_header_alone(self):
        cpp = ("-std=c++20", "-fsyntax-only", *STRICT)
        compilers = {
            ".h": ("alone.c", "cc", "hone-c", "-std=c99", "-fsyntax-only", *STRICT),
            ".hpp": ("alone.cpp", "mpicxx", "hone", "-DOMPI_SKIP_MPICXX", *cpp),
            ".cuh": ("alone.cu", "nvcc", "hone-compiled", "-std=c++20", "-DEIGEN_NO_CUDA", "-ptx"),
        }
        for header in (self.prefix / "include" / "hone").glob("*.*h*"):
            name, *command = compilers[header.suffix]
            with self.subTest(header=header.name):
                self.compile(name, f"#include <hone/{header.name}>\n", *command)

    def test_an_unsupported_scalar_is_one_error(self):
        text = """#include <hone/hone.hpp>
            Eigen::MatrixXi a; Eigen::MatrixX<long double> b; Eigen::MatrixX<short> c;
            auto x = hone::solve(a, a); auto y = hone::Lu(b).solve(b); auto z = hone::regress(c, c);
        """
        with self.assertRaises(AssertionError) as caught:
            self.compile("wrong.cpp", text, "c++", "hone-compiled", "-std=c++20", "-fsyntax-only")
        errors = re.findall(r"error: (.*)", str(caught.exception))
        self.assertEqual(["hone solves in float" in error for error in errors], [True] * 3)

    def test_cpp_samples(self):
        options = ("-std=c++20", "-fsyntax-only", "-DHONE_COMPILED_MPI")
        parts = [sample for sample in samples("cpp") if "int main()" not in sample[2]]
        self.compile("all.cpp", as_functions(parts), "mpicxx", "hone-compiled", *options)

    def test_cpp_programs_print_what_the_manual_says(self):
        programs = [text for _, _, text in samples("cpp") if "int main()" in text]
        self.link_and_run("all.cpp", as_one_program(programs), "c++", "hone-compiled", "-std=c++20")
        for number, (page, _, promised) in enumerate(samples("text")):
            with self.subTest(page=page.name):
                self.assertEqual(run("./a.out", number, cwd=self.folder), promised)
        self.assertEqual(len(programs), len(samples("text")))

    def test_cuda_samples(self):
        options = ("-std=c++20", "-DEIGEN_NO_CUDA", "-c")
        self.compile("all.cu", as_functions(samples("cuda")), "nvcc", "hone-compiled", *options)

    def test_c_and_fortran_samples(self):
        for _, _, text in samples("c"):
            self.link_and_run("sample.c", text, "cc", "hone-c", *STRICT)
        module = (self.prefix / "include" / "hone" / "hone.f90").read_text()
        for _, _, text in samples("fortran"):
            self.link_and_run("sample.f90", module + text, "gfortran", "hone-c", *STRICT)

    def test_cmake_samples(self):
        (self.folder / "hone").symlink_to(ROOT)
        shutil.copy(CONSUMERS / "cpp" / "main.cpp", self.folder)
        start = "cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\nadd_executable(app main.cpp)"
        for _, _, text in samples("cmake"):
            (self.folder / "CMakeLists.txt").write_text(f"{start}\n{text}")
            run("cmake", "-B", "build", f"-DFETCHCONTENT_SOURCE_DIR_HONE={ROOT}", cwd=self.folder)

    def test_script_samples(self):
        for page, _, text in samples("python"):
            compile(text, page, "exec")
        for _, _, text in samples("sh"):
            run("bash", "-n", input=text)

    def test_command_lines_in_the_manual_work(self):
        """On small files with the names that they use."""
        rows = "".join(f"{k % 3 + k / 100},{k % 7},{'abc'[k % 3]}\n" for k in range(60))
        (self.folder / "penguins.csv").write_text("bill,mass,species\n" + rows)
        (self.folder / "birds.csv").write_text("1,2\n")
        lines = [line for _, _, text in samples("sh") for line in text.splitlines()]
        commands = [line for line in lines if line.startswith("hone-train") and "penguins" in line]
        path = {**os.environ, "PATH": f"{self.prefix}/bin:{os.environ['PATH']}"}
        printed = [
            run("bash", "-c", command, cwd=self.folder, env=path)
            for command in sorted(commands, key=lambda line: "--model" in line)
        ]
        self.assertRegex(printed[-1], r"^label,probability\n[abc],")


if __name__ == "__main__":
    unittest.main()
