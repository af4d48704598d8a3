"""The layering of the headers, and the links of the manual."""

import re
import unittest

from tree import BLOCK, PAGES, ROOT

HEADERS = ROOT / "include" / "hone"
OUTPUTS = {"text", "console"}
MIDDLE = {"factor", "refine", "cpu", "cuda"}
SOLVERS = {"plan", "system", "solver", "api"}
MAY_INCLUDE = {
    "formats": set(),
    "core": {"formats"},
    **{layer: {"formats", "core"} for layer in MIDDLE},
    "factor": {"formats", "core", "Eigen"},
    "plan": {"formats", "core", "factor", "refine"},
    "system": {"formats", "core", "factor", "refine", "plan", "Eigen"},
    **{layer: {"formats", "core", "Eigen"} | MIDDLE | SOLVERS for layer in ("solver", "api")},
    "nn": {"formats", "core", "Eigen", "api"},
    "mpi": {"formats", "core", "Eigen", "nn"} | MIDDLE | SOLVERS,
}


def forbidden_includes(layer, text):
    included = re.findall(r'#\s*include\s*["<](?:hone/([\w.]+)|(Eigen|\.\.)/)', text)
    return {ours or other for ours, other in included} - MAY_INCLUDE[layer] - {layer}


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Structure(unittest.TestCase):
    def test_each_layer_includes_only_those_below(self):
        for header in HEADERS.glob("*/**/*.*"):
            layer = header.relative_to(HEADERS).parts[0]
            with self.subTest(header=header):
                self.assertEqual(forbidden_includes(layer, header.read_text()), set())

    def test_a_breach_is_noticed(self):
        text = '#include "hone/cpu/lane.hpp"\n#include <Eigen/Core>\n#include "hone/core/view.hpp"'
        self.assertEqual(forbidden_includes("refine", text), {"cpu", "Eigen"})

    def test_links_lead_somewhere(self):
        for page in PAGES:
            text = BLOCK.sub("", page.read_text())
            for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
                target = page.parent / path if path else page
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_the_readme_leads_to_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())

    def test_every_sample_is_in_a_language_that_is_checked(self):
        languages = {block[1] for page in PAGES for block in BLOCK.finditer(page.read_text())}
        self.assertEqual(
            languages, {"cpp", "cuda", "c", "fortran", "cmake", "python", "sh"} | OUTPUTS
        )


if __name__ == "__main__":
    unittest.main()
