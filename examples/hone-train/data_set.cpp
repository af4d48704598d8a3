#include "data_set.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <hone/nn/shuffle.hpp>
#include <numeric>
#include <set>
#include <utility>

#include "../files/idx.hpp"
#include "../files/input_file.hpp"

namespace {

using hone::Index;
using hone::nn::Schema;

std::vector<Index> all_of(Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// A table, and which of its columns are what.
struct SampleTable {
  std::string path;
  FileMatrix values;
  std::vector<Index> features{};
  std::optional<Index> label{};

  void take_all_but(std::optional<Index> label_column) {
    label = label_column;
    features = all_of(values.cols);
    std::erase(features, label_column.value_or(-1));
  }

  /// Only names that tell all the columns apart are of use.
  bool has_names() const {
    const std::set<std::string> names(values.column_names.begin(), values.column_names.end());
    return std::ssize(names) == values.cols && !names.contains("");
  }

  std::optional<Index> column_named(const std::string& name) const {
    const auto found = std::ranges::find(values.column_names, name);
    return found == values.column_names.end() ? std::nullopt
                                              : std::optional(found - values.column_names.begin());
  }

  void require_numbers(Index column, std::string_view why) const {
    if (values.word_column == column) {
      throw FileError(path, "column ", column + 1, " has text such as ",
                      hone::detail::excerpt(values.words.begin()->second), ", but ", why);
    }
  }
};

SampleTable read_table(const std::string& path, const TableSource& source) {
  hone::detail::TableOptions options = source.options;
  options.allows_words = true;
  options.spelled_column = source.label_column.value_or(1);
  FileMatrix table = read_matrix(path, options);
  if (table.is_complex || table.cols < 1 || table.rows < 1) {
    throw FileError(path, "it needs rows of real numbers");
  }
  for (Index i = 0; i < table.rows; ++i) {
    for (Index j = 0; j < table.cols; ++j) {
      if (!std::isfinite(table.at(i, j).real())) {
        throw FileError(path, "sample ", i + 1, " has ", table.at(i, j).real(), " in column ",
                        j + 1);
      }
    }
  }
  return {path, std::move(table)};
}

std::vector<double> targets_of(const LabelColumn& labels, const std::vector<Index>& rows,
                               const std::vector<std::string>& class_names) {
  std::map<std::string, double> numbers;
  for (const std::string& name : class_names) {
    numbers.emplace(name, numbers.size());
  }
  std::vector<double> targets;
  targets.reserve(rows.size());
  for (const Index row : rows) {
    if (class_names.empty()) {
      targets.push_back(labels.value(row));
    } else {
      const std::string spelling = labels.spelling(row);
      const auto found = numbers.find(numbers.contains(spelling) ? spelling : labels.name(row));
      targets.push_back(found == numbers.end() ? -1 : found->second);
    }
  }
  return targets;
}

Samples select(const SampleTable& table, const std::vector<Index>& rows, const Schema& schema) {
  for (const Index column : table.features) {
    table.require_numbers(column, "only the labels may be text");
  }
  Samples samples;
  samples.inputs.resize(std::ssize(rows), std::ssize(table.features));
  const auto values = table.values.view<double>();
  for (Index i = 0; i < samples.inputs.rows(); ++i) {
    for (Index k = 0; k < samples.inputs.cols(); ++k) {
      samples.inputs(i, k) = values(rows[i], table.features[k]);
    }
  }
  if (table.label) {
    if (schema.class_names.empty()) {
      table.require_numbers(*table.label, "a regression needs numbers");
    }
    samples.targets =
        targets_of({table.path, table.values, *table.label}, rows, schema.class_names);
  }
  return samples;
}

hone::nn::Scaling standardising(const std::string& path, hone::MatrixView<const double> rows) {
  const auto count = static_cast<double>(rows.rows());
  std::vector<double> sums(rows.cols());
  std::vector<double> squares(rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index k = 0; k < rows.cols(); ++k) {
      // Measured from the first row, so that a large mean cancels nothing.
      const double value = rows(i, k) - rows(0, k);
      sums[k] += value;
      squares[k] += value * value;
    }
  }
  hone::nn::Scaling scaling;
  for (Index k = 0; k < rows.cols(); ++k) {
    const double variance = squares[k] / count - std::pow(sums[k] / count, 2);
    if (!std::isfinite(variance)) {
      throw FileError(path, "a column's values are too large to be squared");
    }
    scaling.offsets.push_back(rows(0, k) + sums[k] / count);
    scaling.gains.push_back(variance > 0 ? 1 / std::sqrt(variance) : 1);
  }
  return scaling;
}

void match_by_name(SampleTable& table, const KnownTable& known) {
  for (const std::string& name : known.schema.input_names) {
    const std::optional<Index> column = table.column_named(name);
    if (!column) {
      throw FileError(table.path, "it has no column named ", hone::detail::excerpt(name),
                      ", which the model takes");
    }
    if (std::ranges::count(table.values.column_names, name) > 1) {
      throw FileError(table.path, "it has two columns named ", hone::detail::excerpt(name));
    }
    table.features.push_back(*column);
  }
  if (known.notes.contains("label_name")) {
    table.label = table.column_named(known.notes.at("label_name"));
  }
}

void match_by_place(SampleTable& table, const KnownTable& known, const TableSource& source) {
  std::optional<Index> given = source.label_column;
  if (table.values.cols == known.features && !given) {
    return table.take_all_but(std::nullopt);
  }
  if (table.values.cols != known.features + 1) {
    throw FileError(table.path, "it has ", table.values.cols, " columns, but the model takes ",
                    known.features, " features, beside any label");
  }
  if (!given && known.notes.contains("label_column")) {
    given = std::strtol(known.notes.at("label_column").c_str(), nullptr, 10);
  }
  table.take_all_but(find_label_column(table.path, table.values, given, source.task));
}

SampleTable read_matched(const KnownTable& known, const TableSource& source) {
  SampleTable table = read_table(source.path, source);
  if (!table.values.column_names.empty() && !known.schema.input_names.empty()) {
    match_by_name(table, known);
    if (source.label_column) {
      table.label = find_label_column(table.path, table.values, source.label_column, source.task);
    }
  } else {
    match_by_place(table, known, source);
  }
  return table;
}

void require_known_classes(const Samples& samples, const LabelColumn& labels) {
  const auto unknown = std::ranges::find(samples.targets, -1);
  if (unknown != samples.targets.end()) {
    const Index row = unknown - samples.targets.begin();
    throw FileError(labels.path, "sample ", row + 1, " has the label ",
                    hone::detail::excerpt(labels.name(row)), ", which the training set lacks");
  }
}

bool has_moved_a_name(const SampleTable& test, const SampleTable& train) {
  return std::ranges::any_of(all_of(train.values.cols), [&](Index column) {
    return test.column_named(train.values.column_names[column]).value_or(column) != column;
  });
}

/// Its header may spell the names otherwise, and then the places count.
Samples read_test_table(const DataSet& data, const SampleTable& train, const TableSource& source) {
  SampleTable test = read_table(source.test_path.value_or(""), source);
  if (test.values.cols != train.values.cols) {
    throw FileError(test.path, "it has ", test.values.cols, " columns, but the training set has ",
                    train.values.cols);
  }
  if (train.has_names() && has_moved_a_name(test, train)) {
    match_by_name(test, {std::ssize(train.features), data.schema, data.notes});
    std::vector<Index> others = all_of(test.values.cols);
    std::erase_if(others,
                  [&](Index column) { return std::ranges::count(test.features, column) > 0; });
    test.label = others.front();
  } else {
    test.take_all_but(train.label);
  }
  Samples samples = select(test, all_of(test.values.rows), data.schema);
  if (!data.schema.class_names.empty()) {
    require_known_classes(samples, {test.path, test.values, test.label.value_or(0)});
  }
  return samples;
}

/// Programs that scale the inputs themselves read this note.
void note_numeric_classes(DataSet& data) {
  std::string& note = data.notes["classes"];
  for (const std::string& name : data.schema.class_names) {
    note.append(note.empty() ? "" : ",").append(name);
  }
}

void describe_columns(DataSet& data, const SampleTable& table, Index column, Task task) {
  const LabelColumn labels{table.path, table.values, column};
  if (task != Task::regression) {
    data.schema.class_names = labels.classes(task);
    if (!labels.has_words()) {
      note_numeric_classes(data);
    }
  }
  data.notes["label_column"] = std::to_string(column + 1);
  if (table.has_names()) {
    data.notes["label_name"] = table.values.column_names[column];
    for (const Index feature : table.features) {
      data.schema.input_names.push_back(table.values.column_names[feature]);
    }
  }
}

std::string find_idx_file(const std::string& folder, const std::string& start) {
  for (const char* end : {"-ubyte.gz", "-ubyte"}) {
    const std::filesystem::path path = std::filesystem::path(folder) / (start + end);
    if (std::filesystem::exists(path)) {
      return path.string();
    }
  }
  throw FileError(folder, "it has no ", start, "-ubyte, gzipped or not");
}

/// Both have a row for each sample.
struct IdxPair {
  IdxPair(const std::string& folder, const std::string& part)
      : path(find_idx_file(folder, part + "-images-idx3")),
        images(read(path)),
        labels(read(find_idx_file(folder, part + "-labels-idx1"))) {
    if (images.values.empty() || labels.cols != 1 || labels.rows != images.rows) {
      throw FileError(path, "it has ", images.rows, " images, and there are ", labels.values.size(),
                      " labels");
    }
  }

  static FileMatrix read(const std::string& file) {
    InputFile in(file);
    FileMatrix matrix = hone::detail::read_idx(in, file, largest_matrix_bytes());
    std::swap(matrix.rows, matrix.cols);
    matrix.layout = hone::Layout::row_major;
    return matrix;
  }

  LabelColumn label_column() const { return {path, labels, 0}; }

  Samples samples(Index features, const Schema& schema) const {
    if (images.cols != features) {
      throw FileError(path, "it has ", images.cols, " features, but the model takes ", features);
    }
    return {decltype(Samples::inputs)::Map(images.values.data(), images.rows, images.cols),
            targets_of(label_column(), all_of(images.rows), schema.class_names)};
  }

  std::string path;
  FileMatrix images;
  FileMatrix labels;
};

}  // namespace

DataSet read_idx_folder(const std::string& folder) {
  constexpr double brightest = 255;
  const IdxPair train(folder, "train");
  const IdxPair test(folder, "t10k");
  const Index pixels = train.images.cols;
  DataSet data;
  data.schema.class_names = train.label_column().classes(Task::classification);
  data.schema.inputs = {std::vector<double>(pixels), std::vector(pixels, 1 / brightest)};
  note_numeric_classes(data);
  data.train = train.samples(pixels, data.schema);
  data.test = test.samples(pixels, data.schema);
  require_known_classes(data.test, test.label_column());
  return data;
}

DataSet read_tables(const TableSource& source) {
  constexpr Index held_out_share = 5;
  SampleTable table = read_table(source.path, source);
  if (table.values.cols < 2 || table.values.rows < 2) {
    throw FileError(source.path,
                    "it needs several rows, each with a label and at least one feature");
  }
  const Index column =
      find_label_column(source.path, table.values, source.label_column, source.task);
  table.take_all_but(column);
  DataSet data;
  describe_columns(data, table, column, source.task);
  std::vector<Index> rows = all_of(table.values.rows);
  if (source.test_path) {
    data.test = read_test_table(data, table, source);
  } else {
    rows = hone::detail::shuffled(table.values.rows, 0, 0);
    const auto split = rows.begin() + hone::detail::ceil_div(table.values.rows, held_out_share);
    data.test = select(table, {rows.begin(), split}, data.schema);
    rows.erase(rows.begin(), split);
  }
  data.train = select(table, rows, data.schema);
  const auto& [inputs, targets] = data.train;
  data.schema.inputs = standardising(
      source.path, {inputs.data(), inputs.rows(), inputs.cols(), hone::Layout::row_major});
  if (source.task == Task::regression) {
    data.schema.targets = standardising(source.path, {targets.data(), inputs.rows(), 1});
  }
  return data;
}

Samples read_rows_for(const KnownTable& known, const TableSource& source) {
  if (std::filesystem::is_directory(source.path)) {
    return IdxPair(source.path, "t10k").samples(known.features, known.schema);
  }
  const SampleTable table = read_matched(known, source);
  Samples samples = select(table, all_of(table.values.rows), known.schema);
  const auto is_unknown = [](double target) { return target < 0; };
  if (table.label && !known.schema.class_names.empty() &&
      std::ranges::all_of(samples.targets, is_unknown)) {
    const bool by_name = !table.values.column_names.empty() && !known.schema.input_names.empty();
    // Numbers there could be a feature, with the columns out of step.
    if (!by_name && table.values.word_column != table.label && !source.label_column) {
      throw FileError(
          table.path, "column ", *table.label + 1,
          " holds none of the model's classes; give --label-column to leave a column out");
    }
    samples.targets.clear();
  }
  return samples;
}
