#include "data_set.hpp"

#include <algorithm>
#include <filesystem>
#include <hone/nn/describe.hpp>
#include <hone/nn/labels.hpp>
#include <hone/nn/shuffle.hpp>
#include <utility>

#include "../files/idx.hpp"
#include "table_file.hpp"

namespace {

namespace detail = hone::detail;
using detail::ColumnKind;
using detail::concatenate;
using detail::excerpt;
using detail::throw_misuse;
using detail::Wish;
using hone::Index;
using hone::nn::Column;
using hone::nn::Schema;
using hone::nn::Table;

/// Puts the file's name before what is wrong with its table.
template <class Work>
auto within(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const std::invalid_argument& error) {
    const std::string_view cause = error.what();
    throw FileError(path, cause.substr(cause.starts_with("hone: ") ? cause.find(' ') + 1 : 0));
  }
}

/// A table, and where a model's columns are in it.
struct Matched {
  Table table;
  std::vector<Column> columns;
  detail::Places places{};
  std::optional<Index> label{};
  bool by_name = false;

  detail::RowMajorMatrix inputs(const Schema& schema, std::span<const Index> rows) const {
    return detail::encode(columns, schema.inputs.offsets, table, places, rows);
  }
};

bool is_label(const Column& column) {
  return column.kind == ColumnKind::label;
}

/// Without names, an empty column at a side could be a margin that puts the others out of step.
void refuse_margins(const Matched& found) {
  const Index width = std::ssize(found.table.columns);
  const bool has_spare = width > std::ranges::count_if(found.columns, &Column::is_feature);
  for (std::size_t j = 0; j < found.columns.size() && has_spare && !found.by_name; ++j) {
    const Index place = found.places[j].value_or(-1);
    if (found.columns[j].is_feature() && (place == 0 || place == width - 1) &&
        found.table.columns[place].is_blank()) {
      throw_misuse("column ", place + 1,
                   " is empty, and could be a margin or a feature; remove it, or write NA in it");
    }
  }
}

/// Among text alone, only the model's categories tell a row from a header that has other names.
void refuse_unknown_header(const Matched& found) {
  for (std::size_t j = 0; j < found.columns.size(); ++j) {
    const Column& column = found.columns[j];
    if (column.is_feature()) {
      const hone::nn::Cells& cells = found.table.columns[found.places[j].value_or(0)];
      if (column.kind != ColumnKind::category || cells.is_gap(0) ||
          detail::Spellings(column.categories).has(detail::spelling_of(cells, 0))) {
        return;
      }
    }
  }
  throw_misuse(
      "the first row has none of the model's names or categories; give --header-rows 1 or 0");
}

Matched read_matched(const std::string& path, std::vector<Column> columns,
                     const TableSource& source, const ColumnFlags& flags, bool needs_every_row) {
  detail::SampleOptions options{source.options, {}, columns.size(), needs_every_row};
  for (const Column& column : columns) {
    // Rows of small counts would spell the names 0, 1, 2, which pandas gives by default.
    std::size_t number = columns.size();
    const bool is_default =
        detail::read_decimal(column.name, number) == std::errc{} && number <= columns.size();
    if (column.is_feature() && !column.name.empty() && !is_default) {
      options.names.push_back(column.name);
    }
  }
  Matched found{read_table(path, options), std::move(columns)};
  found.by_name = detail::has_names(found.columns) && detail::has_names(found.table.columns);
  std::vector<Index> kept = detail::consecutive(0, std::ssize(found.table.columns));
  for (const std::string& given : flags.ignore) {
    std::erase(kept, find_column(found.table, given));
  }
  if (flags.label) {
    found.label = find_column(found.table, *flags.label);
  } else if (!found.by_name && kept.size() == found.columns.size() + 1 &&
             std::ranges::none_of(found.columns, is_label)) {
    found.label = guess_label_column(found.table, source.task);
  }
  if (found.label) {
    std::erase(kept, *found.label);
    std::erase_if(found.columns, is_label);
  }
  Table header;
  for (const Index place : kept) {
    header.columns.emplace_back(found.table.columns[place].name);
  }
  found.places = detail::match(found.columns, header);
  for (std::size_t j = 0; j < found.columns.size(); ++j) {
    std::optional<Index>& place = found.places[j];
    place = place ? std::optional(kept[*place]) : std::nullopt;
    found.label = is_label(found.columns[j]) ? place : found.label;
  }
  refuse_margins(found);
  if (!detail::has_names(found.table.columns) && !source.options.header_rows) {
    refuse_unknown_header(found);
  }
  return found;
}

std::string count_unlabelled(const std::string& path, const Table& table,
                             std::span<const Index> rows) {
  return concatenate(path,
                     ": rows left out for having no label: ", table.rows() - std::ssize(rows));
}

void read_test_table(DataSet& data, const std::vector<Column>& columns, const std::string& path,
                     const TableSource& source) {
  const Matched test = read_matched(path, columns, source, {}, false);
  // The labels may have another name, if they are the only column left over.
  std::vector<bool> taken(test.table.columns.size());
  for (const std::optional<Index>& place : test.places) {
    if (place) {
      taken[*place] = true;
    }
  }
  if (!test.label && std::ranges::count(taken, false) != 1) {
    throw_misuse("it has ", taken.size(), " columns, and none is plainly that of the labels");
  }
  const Index label =
      test.label.value_or(std::find(taken.begin(), taken.end(), false) - taken.begin());
  const std::vector<std::string>& classes = data.schema.class_names;
  const std::vector<Index> rows =
      detail::labelled_rows(test.table.columns[label], detail::has_word(classes));
  if (rows.empty()) {
    throw_misuse("no row has a label");
  }
  data.test = {test.inputs(data.schema, rows),
               detail::targets_of(test.table, label, rows, classes)};
  if (!classes.empty()) {
    detail::require_known_classes(test.table, label, rows, data.test.targets);
  }
  if (std::ssize(rows) < test.table.rows()) {
    data.decisions.push_back(count_unlabelled(path, test.table, rows));
  }
}

/// Programs that scale the inputs themselves read this note.
void note_numeric_classes(DataSet& data) {
  std::string& note = data.notes["classes"];
  for (const std::string& name : data.schema.class_names) {
    note.append(note.empty() ? "" : ",").append(name);
  }
}

std::string in_words(const detail::Decision& decision, Task task) {
  const Column& column = decision.column;
  if (column.kind == ColumnKind::ignored) {
    return concatenate("left out, ", decision.reason == "as asked" ? "" : "since ",
                       decision.reason);
  }
  if (is_label(column)) {
    return task == Task::regression ? "the quantity to predict" : "the labels";
  }
  const std::size_t count = column.categories.size();
  return concatenate(
      to_string(column.kind), column.kind == ColumnKind::truth ? " value" : "",
      count == 0 ? ""
                 : concatenate(" of ", count == detail::most_categories ? "the commonest " : "",
                               count, " values"),
      column.marks_gaps ? ", with gaps" : "");
}

/// Neighbours that are alike share a line.
std::vector<Column> decide_columns(DataSet& data, const Table& table, Index label,
                                   std::span<const Index> rows, const TableSource& source) {
  std::vector<Wish> wishes(table.columns.size());
  for (const Wish wish : {Wish::keep, Wish::ignore}) {
    for (const std::string& given :
         wish == Wish::keep ? source.columns.keep : source.columns.ignore) {
      const Index place = find_column(table, given);
      if (place == label || (wishes[place] != Wish::none && wishes[place] != wish)) {
        throw_misuse("column ", excerpt(given), " can only be one of the labels, kept and ignored");
      }
      wishes[place] = wish;
    }
  }
  wishes[label] = Wish::label;
  std::vector<Column> columns;
  std::string first;
  std::string last_verdict;
  for (Index place = 0; place < std::ssize(wishes); ++place) {
    const detail::Decision decision = detail::decide(table, place, wishes[place], rows);
    const std::string& name = decision.column.name;
    const std::string which = concatenate(place + 1, name.empty() ? "" : " " + excerpt(name));
    if (!is_utf8(decision.column.categories)) {
      throw_misuse("the text in column ", which, " is not UTF-8; save the file in that encoding");
    }
    const std::string verdict = in_words(decision, source.task);
    if (std::exchange(last_verdict, verdict) == verdict) {
      data.decisions.back() = concatenate("columns ", first, " to ", which, ": ", verdict);
    } else {
      first = which;
      data.decisions.push_back(concatenate("column ", which, ": ", verdict));
    }
    columns.push_back(decision.column);
  }
  return columns;
}

/// Returns the table's columns.
std::vector<Column> read_training_table(DataSet& data, const TableSource& source) {
  constexpr Index held_out_share = 5;
  Matched train{read_table(source.path, {source.options}), {}};
  const Table& table = train.table;
  const Index label = source.columns.label ? find_column(table, *source.columns.label)
                                           : guess_label_column(table, source.task);
  const std::vector<Index> labelled = rows_to_learn_from(table, label);
  if (table.columns.size() < 2 || labelled.size() < 2) {
    throw_misuse("it needs several rows, each with a label and at least one feature");
  }
  const bool is_regression = source.task == Task::regression;
  const auto classes = is_regression ? std::vector<std::string>{}
                                     : checked_classes(table, label, labelled, source.task);
  if (!is_utf8(classes)) {
    throw_misuse("a label is not UTF-8; save the file in that encoding");
  }
  std::vector<Index> order = labelled;
  if (!source.test_path) {
    std::ranges::transform(detail::shuffled(std::ssize(order), 0, 0), order.begin(),
                           [&](Index i) { return labelled[i]; });
  }
  const Index held_out = source.test_path ? 0 : detail::ceil_div(std::ssize(order), held_out_share);
  const std::span<const Index> rows = std::span(order).subspan(held_out);
  train.columns = decide_columns(data, table, label, rows, source);
  train.places = detail::match_by_place(train.columns, std::ssize(train.columns));
  data.schema = detail::schema_for(train.columns, table, rows);
  data.schema.class_names = classes;
  const auto samples = [&](std::span<const Index> some) {
    return Samples{train.inputs(data.schema, some),
                   detail::targets_of(table, label, some, classes)};
  };
  data.train = samples(rows);
  data.test = samples(std::span(order).first(held_out));
  if (is_regression) {
    data.schema.targets = detail::standardising({data.train.targets.data(), std::ssize(rows), 1});
  } else if (!detail::has_word(classes)) {
    note_numeric_classes(data);
  }
  data.notes["label_column"] = std::to_string(label + 1);
  if (!table.columns[label].name.empty()) {
    data.notes["label_name"] = table.columns[label].name;
  }
  if (std::ssize(labelled) < table.rows()) {
    data.decisions.push_back(count_unlabelled(source.path, table, labelled));
  }
  return train.columns;
}

Samples rows_to_predict(const KnownTable& known, const TableSource& source) {
  const Matched found = read_matched(source.path, known.columns, source, source.columns, true);
  const Index count = found.table.rows();
  Samples samples{found.inputs(known.schema, detail::consecutive(0, count)),
                  std::vector(count, detail::not_a_number)};
  if (!found.label) {
    return samples;
  }
  const std::vector<std::string>& classes = known.schema.class_names;
  const hone::nn::Cells& labels = found.table.columns[*found.label];
  const std::vector<Index> rows = detail::labelled_rows(labels, detail::has_word(classes));
  const std::vector<double> targets = detail::targets_of(found.table, *found.label, rows, classes);
  if (classes.empty() || std::ranges::count(targets, -1) < std::ssize(targets)) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      samples.targets[rows[i]] = targets[i];
    }
  } else if (const detail::Census census(labels);
             census.numbers > census.words && !found.by_name && !source.columns.label) {
    // They could be a feature, with the columns out of step.
    throw_misuse("column ", *found.label + 1,
                 " holds none of the model's classes; give --ignore to leave a column out");
  }
  return samples;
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

/// The images have a row for each sample.
struct IdxPair {
  IdxPair(const std::string& folder, const std::string& part)
      : path(find_idx_file(folder, part + "-images-idx3")),
        images(read(path)),
        labels(table_of(read(find_idx_file(folder, part + "-labels-idx1")))),
        rows(detail::consecutive(0, labels.rows())) {
    if (images.values.empty() || labels.columns.size() != 1 || labels.rows() != images.rows) {
      throw FileError(path, "it has ", images.rows, " images, and there are ",
                      labels.rows() * std::ssize(labels.columns), " labels");
    }
  }

  static FileMatrix read(const std::string& file) {
    InputFile in(file);
    FileMatrix matrix = detail::read_idx(in, file, largest_matrix_bytes());
    std::swap(matrix.rows, matrix.cols);
    matrix.layout = hone::Layout::row_major;
    return matrix;
  }

  Samples samples(Index features, const Schema& schema) const {
    if (images.cols != features) {
      throw FileError(path, "it has ", images.cols, " features, but the model takes ", features);
    }
    return {detail::RowMajorMatrix::Map(images.values.data(), images.rows, images.cols),
            detail::targets_of(labels, 0, rows, schema.class_names)};
  }

  std::string path;
  FileMatrix images;
  Table labels;
  std::vector<Index> rows;
};

}  // namespace

DataSet read_idx_folder(const std::string& folder) {
  constexpr double brightest = 255;
  const IdxPair train(folder, "train");
  const IdxPair test(folder, "t10k");
  const Index pixels = train.images.cols;
  DataSet data;
  data.schema.class_names = within(train.path, [&] {
    return checked_classes(train.labels, 0, train.rows, Task::classification);
  });
  data.schema.inputs = {std::vector<double>(pixels), std::vector(pixels, 1 / brightest)};
  note_numeric_classes(data);
  data.train = train.samples(pixels, data.schema);
  data.test = test.samples(pixels, data.schema);
  within(test.path,
         [&] { detail::require_known_classes(test.labels, 0, test.rows, data.test.targets); });
  return data;
}

DataSet read_tables(const TableSource& source) {
  DataSet data;
  const auto columns = within(source.path, [&] { return read_training_table(data, source); });
  if (const std::optional<std::string>& path = source.test_path) {
    within(*path, [&, name = *path] { read_test_table(data, columns, name, source); });
  }
  return data;
}

Samples read_rows_for(const KnownTable& known, const TableSource& source) {
  if (std::filesystem::is_directory(source.path)) {
    return IdxPair(source.path, "t10k").samples(detail::inputs_of(known.columns), known.schema);
  }
  return within(source.path, [&] { return rows_to_predict(known, source); });
}
