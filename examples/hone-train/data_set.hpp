// Samples from IDX files or from tables, in the files' own units.
#pragma once

#include <Eigen/Core>
#include <hone/nn/schema.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "../files/table.hpp"
#include "labels.hpp"

struct Samples {
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> inputs;
  /// The number of each sample's class, which is −1 for one that the model lacks, or the quantity
  /// to predict. It is NaN for a row to predict for that has no label.
  std::vector<double> targets;
};

struct DataSet {
  Samples train;
  Samples test;
  /// It has class names unless this is a regression.
  hone::nn::Schema schema;
  /// For the model's file: where the labels were.
  std::map<std::string, std::string> notes;
  /// For the user: what became of each column, and of rows with no label.
  std::vector<std::string> decisions;
};

/// The four files of MNIST and its relatives, gzipped or not. Pixels are to be divided by 255.
DataSet read_idx_folder(const std::string& folder);

/// Each as `find_column` takes it.
struct ColumnFlags {
  std::optional<std::string> label;
  std::vector<std::string> ignore;
  std::vector<std::string> keep;
};

struct TableSource {
  std::string path;
  /// Without one, a fifth of the rows are held out, always the same ones.
  std::optional<std::string> test_path;
  ColumnFlags columns;
  Task task;
  hone::detail::TableOptions options;
};

/// Each number, and a regression's target, is to be standardised by the training rows.
DataSet read_tables(const TableSource& source);

/// What a saved model knows of its table.
struct KnownTable {
  std::vector<hone::nn::Column> columns;
  /// With a name for every class.
  const hone::nn::Schema& schema;
};

/// Rows for a model, with or without their labels. Columns are found by name if both have names.
/// Of an IDX folder it takes the test set.
Samples read_rows_for(const KnownTable& known, const TableSource& source);
