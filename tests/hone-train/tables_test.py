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


class Tables(unittest.TestCase):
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
            ('"None" in column 3', [1, 2, 3, 4], [1, 2, "None"]),
            ("is missing", "abcd", [1, 2, "NA"]),
            ("only the labels may be text", "abcd", ["one", 2, "a"]),
        ):
            with self.subTest(message):
                self.refuse(message, "--data", self.write([*labelled(names), slip]))
        self.refuse("--header-rows", "--data", self.write([[0, 1, "target"], *labelled("abcd")]))
        self.refuse("not UTF-8", "--data", self.write(labelled("äbcd"), encoding="latin-1"))
        self.refuse("needs numbers", "--data", self.write(labelled("abcd")), "--task", "regression")

    def test_labels_keep_their_spelling(self):
        for names in (["1.1", "1.10", "A", "007"], ["100000", "200000", "300000", "400000"]):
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
        self.refuse("are missing", *flags, self.write([[1, 2], ["", ""], [3, 4]]))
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

    def test_a_second_column_of_text_is_explained(self):
        rows = [[f"S{number}", x, y, "lake"] for number, (x, y) in enumerate(FEATURES)]
        self.refuse("one column may be text", "--data", self.write(rows))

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


if __name__ == "__main__":
    unittest.main()
