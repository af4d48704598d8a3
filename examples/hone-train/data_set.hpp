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
  /// to predict. Empty if the file has none.
  std::vector<double> targets;
};

struct DataSet {
  Samples train;
  Samples test;
  /// It has class names unless this is a regression.
  hone::nn::Schema schema;
  /// For the model's file: where the labels were.
  std::map<std::string, std::string> notes;
};

/// The four files of MNIST and its relatives, gzipped or not. Pixels are to be divided by 255.
DataSet read_idx_folder(const std::string& folder);

struct TableSource {
  std::string path;
  /// Without one, a fifth of the rows are held out, always the same ones.
  std::optional<std::string> test_path;
  /// As `find_label_column` takes them.
  std::optional<hone::Index> label_column;
  Task task;
  hone::detail::TableOptions options;
};

/// Each feature, and a regression's target, is to be standardised by the training rows.
DataSet read_tables(const TableSource& source);

/// What a saved model knows of its table.
struct KnownTable {
  hone::Index features;
  const hone::nn::Schema& schema;
  const std::map<std::string, std::string>& notes;
};

/// Rows for a model, with or without their labels. Columns are found by name if both have names.
/// Of an IDX folder it takes the test set.
Samples read_rows_for(const KnownTable& known, const TableSource& source);
