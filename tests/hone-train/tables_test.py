"""From the user's own table to predictions."""

import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

PROGRAM = os.environ["HONE_TRAIN"]
SMALL = ("--layers", 16, "--batch", 20, "--lr", 0.02, "--epochs", 12, "--precision", "fp32")
POINTS = np.random.default_rng(1).uniform(-1, 1, (200, 2))
QUADRANTS = (POINTS[:, 0] > 0) + 2 * (POINTS[:, 1] > 0)
FEATURES = (1000 + 50 * POINTS).tolist()


def run(*arguments, **options):
    command = [PROGRAM, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, **options}
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **options)


def labelled(names):
    return [[*row, names[number]] for row, number in zip(FEATURES, QUADRANTS, strict=True)]


class WithTables(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model = self.folder / "model"

    def write(self, rows, name="data.csv", encoding="utf-8", **dialect):
        with open(self.folder / name, "w", newline="", encoding=encoding) as file:
            csv.writer(file, **dialect).writerows(rows)
        return self.folder / name

    def succeed(self, *flags):
        result = run(*flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def refuse(self, message, *flags, **options):
        result = run(*flags, **options)
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertIn(message, result.stderr)

    def train(self, table, *flags):
        files = ("--data", table, "--test-data", table, "--save", self.model)
        return json.loads(self.succeed(*files, *SMALL, *flags, "--json"))

    def predict(self, table, model=None):
        text = self.succeed("--model", model or self.model, "--predict", table)
        return [row[0] for row in csv.reader(io.StringIO(text))][1:]

    def check_labels(self, table, names, accuracy, model=None):
        right = np.array(self.predict(table, model)) == np.array(names)[QUADRANTS]
        self.assertEqual(right.mean(), accuracy)
        self.assertGreater(accuracy, 0.9)


class Tables(WithTables):
    def test_text_labels_in_any_place_and_dialect(self):
        names = ["class #1", "class #2", 'a "b", c', "None"]
        rows = labelled(names)
        tables = {
            "last": ([["x", "y", "kind"], *rows], {}),
            "no header": (rows, {"delimiter": "\t"}),
            "a title": ([["Run 3"], *rows], {"delimiter": ";"}),
            "first": ([[row[2], *row[:2]] for row in rows], {}),
            "pandas": ([["", "x", "y", "kind"], *([i, *row] for i, row in enumerate(rows))], {}),
        }
        for name, (lines, dialect) in tables.items():
            with self.subTest(name):
                table = self.write(lines, **dialect)
                self.check_labels(table, names, self.train(table)["test_accuracy"])

    def test_no_label_becomes_a_formula(self):
        for names, written in (
            (["=1+1", "+cmd", "@SUM(A1)", "-2+3"], ["'=1+1", "'+cmd", "'@SUM(A1)", "'-2+3"]),
            (["-2", "-", "a;=1", "＝1"], ["-2", "'-", "a;=1", "'＝1"]),
        ):
            table = self.write(labelled(names))
            self.check_labels(table, written, self.train(table)["test_accuracy"])

    def test_columns_are_found_by_name_or_else_by_place(self):
        rows = [["x", "y", "kind"], *labelled("abcd")]
        accuracy = self.train(self.write(rows))["test_accuracy"]
        for other in (FEATURES, [[c, b, 7, a] for a, b, c in rows], [row[1::-1] for row in rows]):
            if len(other[0]) == 4:
                other[0][2] = "extra"
            self.check_labels(self.write(other, "new.csv"), list("abcd"), accuracy)
        self.assertEqual(self.predict(self.write([[975, 1025, "z"]], "one.csv")), ["c"])
        flags = ("--model", self.model, "--predict")
        self.refuse('no column named "y"', *flags, self.write([["x", "z"], [1, 2]]))
        self.refuse("takes 2 features", *flags, self.write([[1, 2, 3, 4]]))
        self.refuse("not finite", *flags, self.write([[1e300, 2]]))

    def test_regression_reports_errors_in_the_targets_units(self):
        truth = np.round(1.7e9 + 300 * POINTS[:, 0] * POINTS[:, 1])
        table = self.write(np.column_stack([FEATURES, truth]))
        self.refuse("--task regression", "--data", table)
        self.refuse("--task regression", "--data", table, "--label-column", -1)
        result = self.train(table, "--task", "regression")
        error = np.mean((np.array(self.predict(table), float) - truth) ** 2)
        self.assertAlmostEqual(result["test_rmse"], np.sqrt(error))
        self.assertAlmostEqual(result["test_r2"], 1 - error / truth.var())
        self.assertGreater(result["test_r2"], 0.9)
        forced = self.train(table, "--task", "classification", "--label-column", -1)
        self.assertEqual(forced["widths"][-1], len(set(truth)))

    def test_small_files_predict_what_training_reported(self):
        table = self.write(labelled("abcd"))
        files = {kind: self.folder / kind for kind in ("int8", "shared")}
        flags = ("--save-int8", files["int8"], "--save-shared", files["shared"], "--share-bits", 5)
        result = self.train(table, *flags, "--optimizer", "lamb")
        for kind, path in files.items():
            self.check_labels(table, list("abcd"), result[kind]["test_accuracy"], path)
        self.succeed("--model", self.model, "--save-int8", self.folder / "later")
        self.assertEqual((self.folder / "later").read_bytes(), files["int8"].read_bytes())

    def test_slips_are_not_taken_for_classes(self):
        for message, names, slip in (
            ('"1O" in column 3', [1, 2, 3, 4], [1, 2, "1O"]),
            ('"one" in column 1, line 201', "abcd", ["one", 2, "a"]),
            ('"inf" in column 2, line 201', "abcd", [1, "inf", "a"]),
        ):
            with self.subTest(message):
                self.refuse(message, "--data", self.write([*labelled(names), slip]))
        self.refuse("--header-rows", "--data", self.write([[0, 1, "target"], *labelled("abcd")]))
        self.refuse("not UTF-8", "--data", self.write(labelled("äbcd"), encoding="latin-1"))
        self.refuse(
            "not a finite number", "--data", self.write(labelled("abcd")), "--task", "regression"
        )

    def test_labels_keep_their_spelling(self):
        for names in (
            ["1.1", "1.10", "A", "007"],
            ["100000", "200000", "300000", "400000"],
            ["01", "1", "060", "7"],
            [str(2**53 + k) for k in range(4)],
        ):
            table = self.write(labelled(names))
            self.check_labels(table, names, self.train(table, "--label-column", 3)["test_accuracy"])

    def test_no_row_or_name_is_lost_to_a_comment(self):
        rows = labelled("abcd")
        self.train(self.write([["x", "y", "kind"], *rows]))
        for lines in (
            [["Sample #", "y", "x"], [1, 1025, 975]],
            [["#", "y", "x"], [1, 1025, 975]],
            [["# y", "x"], [1025, 975]],
        ):
            self.assertEqual(self.predict(self.write(lines)), ["c"])
        flags = ("--model", self.model, "--predict")
        self.assertEqual(len(self.predict(self.write([[1, 2], ["", ""], [3, 4], ["", ""]]))), 3)
        self.refuse("a margin or a feature", *flags, self.write([["", 975, 1025]]))
        self.refuse("two columns", *flags, self.write([["y", "x", "x"], [1, 2, 3]]))
        self.refuse("none of the model's classes", *flags, self.write([[1, 975, 1025]]))
        hashed = [row[::-1] for row in labelled(["a", "#b", "c", "d"])]
        self.refuse("a comment or a row", "--data", self.write(hashed))

    def test_titles_formatted_quantities_and_moved_test_columns(self):
        for names in ([1, 2, 3, 4], "abcd"):
            table = self.write([["Run", 3], ["Day", 4], ["x", "y", "kind"], *labelled(names)])
            accuracy = self.train(table)["test_accuracy"]
        moved = [["y", "x", "Kind"], *([y, x, kind] for x, y, kind in labelled("abcd"))]
        files = ("--data", table, "--test-data", self.write(moved, "test.csv"))
        self.assertEqual(
            json.loads(self.succeed(*files, *SMALL, "--json"))["test_accuracy"], accuracy
        )
        prices = [[x, y, f"${x:.0f}"] for x, y in FEATURES]
        self.refuse("--task regression", "--data", self.write(prices), "--header-rows", 0)

    def test_a_failed_write_is_an_error_and_no_input_is_overwritten(self):
        table = self.write(labelled("abcd"))
        self.train(table)
        flags = ("--model", self.model, "--predict", table)
        with open("/dev/full", "w") as full:
            self.refuse("cannot write", *flags, stdout=full)
        reader, writer = os.pipe()
        os.close(reader)
        self.refuse("cannot write", *flags, stdout=writer)
        self.refuse("cannot write", "--data", table, *SMALL, stdout=writer)
        os.close(writer)
        self.refuse("cannot write", *flags, "--out", self.folder / "none" / "out.csv")
        self.refuse("overwrite", *flags, "--out", table)
        self.refuse("overwrite", "--model", self.model, "--save-int8", self.model)
        self.succeed("--model", self.model, "--save-int8", self.folder / "small")
        self.refuse("overwrite a model", *flags, "--out", self.folder / "small")
        self.refuse("--epochs", *flags, "--epochs", 3)


class Columns(WithTables):
    def decisions(self, table, *flags):
        result = run("--data", table, *SMALL, "--save", self.model, *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def test_categories_truths_and_gaps_carry_what_they_say(self):
        for cells, decision in (
            (["red", "Green", "blue", "7"], "category of 4 values"),
            (["red", "green", "blue", "NA"], "category of 3 values, with gaps"),
            (["TRUE", "false", "?", "?"], "truth value, with gaps"),
            ([-1, 1, "", ""], "number, with gaps"),
        ):
            names = ["a", "b", "c", "c" if cells[2] == cells[3] else "d"]
            table = self.write([["f", "kind"], *([cells[k], names[k]] for k in QUADRANTS)])
            self.assertIn(
                f'column 1 "f": {decision}\n', self.decisions(table, "--label-column", "kind")
            )
            self.check_labels(table, names, 1)

    def test_an_unseen_category_is_none_and_the_commonest_have_inputs(self):
        rows = [[f"v{min(k // 3, 120)}", k % 2] for k in range(500)]
        result = self.train(self.write([["f", "kind"], *rows]), "--label-column", 2)
        self.assertEqual(result["widths"][0], 100)
        new = self.write([["f"], ["v99"], ["never"], ["v120"], ["V120"]], "new.csv")
        rare, unseen, common, capital = self.succeed(
            "--model", self.model, "--predict", new
        ).split()[1:]
        self.assertEqual((rare, common), (unseen, capital))
        self.assertNotEqual(rare, common)

    def test_ids_are_left_out_unless_kept(self):
        rows = [[k + 1, f"S{k}", x, "ab"[k // 100]] for k, (x, _) in enumerate(FEATURES)]
        table = self.write([["id", "tag", "noise", "kind"], *rows])
        said = self.decisions(table)
        self.assertIn('"id": left out, since it only counts the rows', said)
        self.assertIn('"tag": left out, since its text hardly repeats', said)
        self.assertLess(self.train(table)["test_accuracy"], 0.7)
        self.assertGreater(self.train(table, "--keep", "id")["test_accuracy"], 0.9)
        self.refuse("no column of the table is left", "--data", table, "--ignore", "noise")
        self.refuse('no column "nose"', "--data", table, "--ignore", "1,nose")

    def test_rows_with_no_label_are_counted_in_training_and_predicted(self):
        table = self.write(
            [["x", "y", "kind"], *labelled("abcd"), [975, 1025, ""], [975, 1025, "NA"]]
        )
        self.assertIn("no label: 2", self.decisions(table))
        self.assertEqual(self.predict(table)[-2:], ["c", "c"])
        for header in ([], [["x", "y", "kind"]]):
            self.assertEqual(self.predict(self.write([*header, [975, 1025, ""]])), ["c"])

    def test_an_odd_header_never_lets_columns_be_taken_by_place(self):
        rows = labelled("abcd")
        for top, body in (
            ([["u", "v", "note", "note", "kind"]], [[u, v, "", "", kind] for u, v, kind in rows]),
            ([["u", "v", ""]], rows),
            ([["u", "v", "kind"], ["mm", "mm", "-"]], rows),
        ):
            table = self.write([*top, *body])
            accuracy = self.train(table)["test_accuracy"]
            for header in (["v", "u"], ["V", "U"]):
                self.assertEqual(self.predict(self.write([header, [1025, 975]], "new.csv")), ["c"])
                moved = self.write([[*header, "kind"], *([v, u, k] for u, v, k in rows)], "new.csv")
                result = self.succeed("--data", table, "--test-data", moved, *SMALL, "--json")
                self.assertEqual(json.loads(result)["test_accuracy"], accuracy)
            other = self.write([["p", "q", "kind"], *rows], "new.csv")
            self.refuse('no column named "u"', "--data", table, "--test-data", other)

    def test_a_header_of_numbers_is_no_row_and_a_row_with_a_slip_no_header(self):
        self.train(self.write([[2023, 2024, "kind"], *labelled("abcd")]), "--header-rows", 1)
        self.assertEqual(self.predict(self.write([[2024, 2023], [1025, 975]])), ["c"])
        slip = [["length", "width", "species"], ["ND", 0.4, "a"], *labelled("abcd")]
        self.refuse('"ND" in column "length", line 2', "--data", self.write(slip))
        self.refuse('"ND" in column 1, line 1', "--data", self.write(slip[1:]))
        self.train(self.write([["load", "kind"], *(row[::2] for row in labelled("abcd"))]))
        for lines in ([["load"], ["about 1.5"], [2], [3]], [["about 1.5"], [2], [3]]):
            self.refuse('"about 1.5"', "--model", self.model, "--predict", self.write(lines))
        self.assertEqual(len(self.predict(self.write([["load"], [1], [], [3]]))), 3)

    def test_a_column_that_only_rounding_varies_is_constant(self):
        rows = [[(0.3, 0.1 + 0.2)[k % 2], x, 9 + x] for k, x in enumerate(POINTS[:, 0])]
        self.train(self.write(rows), "--task", "regression")
        self.assertAlmostEqual(float(self.predict(self.write([[0.31, 0]]))[0]), 9, delta=0.1)

    def test_text_that_looks_like_layout_loses_and_adds_no_row(self):
        rows = [[("#ff0000", "blue")[k // 2 % 2], f"Stage {k % 2}", "ab"[k % 2]] for k in range(80)]
        self.train(
            self.write([["c", "s", "kind"], *rows], quoting=csv.QUOTE_ALL), "--label-column", 3
        )
        plain = [["blue", "Stage 0"], ["blue", "Stage 1"]]
        noted = [
            ["c", "s", "note"],
            [*plain[0], "1 High St\nLeeds, Yorks, UK"],
            [*plain[1], '5" x'],
        ]
        for lines in (plain, [["c", "s"], *plain], noted):
            self.assertEqual(self.predict(self.write(lines)), ["a", "b"])
        flags = ("--model", self.model, "--predict")
        self.refuse("a comment or a row", *flags, self.write([*plain, ["#ff0000", "Stage 0"]]))
        self.refuse("--header-rows", *flags, self.write([["colour", "stage"], *plain]))
        names = ["1,2", "both", "other", "none of them"]
        table = self.write(labelled(names))
        self.check_labels(table, names, self.train(table)["test_accuracy"])

    def test_every_dialect_gives_the_same_model(self):
        def saved(gap="", mark=".", top=(), margin=(), case=str, **dialect):
            rows = [
                [
                    case(["red", "dark green"][k % 2]),
                    gap if k % 7 == 0 else f"{x:.2f}".replace(".", mark),
                    case(str(y > 1000)),
                    kind,
                ]
                for k, (x, y, kind) in enumerate(labelled("abcd"))
            ]
            lines = [["colour", "x", "high", "kind"], *rows]
            table = self.write([*top, *([*margin, *line, *margin] for line in lines)], **dialect)
            self.train(table, "--label-column", "kind")
            return self.succeed("--model", self.model, "--predict", table)

        clean = saved()
        for form in (
            *({"gap": gap} for gap in ("NA", "n/a", "?", "NaN", "#N/A", "-", "NULL", ".")),
            {"delimiter": ";", "mark": ","},
            {"delimiter": "\t", "lineterminator": "\r", "encoding": "utf-16"},
            {"delimiter": " ", "gap": "NA", "top": [["#", "made", "today"]]},
            {"quoting": csv.QUOTE_ALL, "mark": ",", "encoding": "utf-8-sig"},
            {"top": [["Survey 2024", "", "", ""], ["", "", "", ""], ["Site", 3]]},
            {"margin": [""], "case": str.upper},
        ):
            with self.subTest(form):
                self.assertEqual(saved(**form), clean)


if __name__ == "__main__":
    unittest.main()
