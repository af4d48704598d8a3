#include "labels.hpp"

#include <algorithm>
#include <cmath>
#include <hone/nn/model_file.hpp>
#include <map>

namespace {

using hone::Index;
using hone::detail::FileError;
using hone::detail::FileMatrix;

constexpr Index most_classes = 10000;

/// How often each number occurs.
std::map<double, Index> counts_in(const LabelColumn& labels) {
  std::map<double, Index> counts;
  for (Index row = 0; row < labels.table.rows; ++row) {
    if (!labels.has_words() || !labels.table.words.contains(row)) {
      ++counts[labels.value(row)];
    }
  }
  return counts;
}

bool are_whole(const std::map<double, Index>& counts) {
  return std::ranges::all_of(
      counts, [](const auto& entry) { return entry.first == std::floor(entry.first); });
}

/// Consecutive numbers, or ±1, that each label several rows.
bool looks_like_labels(const LabelColumn& labels) {
  const std::map<double, Index> counts = counts_in(labels);
  const Index count = std::ssize(counts);
  if (count < 2 || count > most_classes || 2 * count > labels.table.rows || !are_whole(counts)) {
    return false;
  }
  const double first = counts.begin()->first;
  const double last = counts.rbegin()->first;
  return last - first + 1 == static_cast<double>(count) || (count == 2 && first == -1 && last == 1);
}

/// Many labels, of which a good share occur only once.
template <class Label>
bool are_scattered(const std::map<Label, Index>& counts) {
  constexpr Index few_classes = 20;
  constexpr Index lone_share = 10;
  const Index lone =
      std::ranges::count_if(counts, [](const auto& entry) { return entry.second == 1; });
  return std::ssize(counts) > few_classes && lone * lone_share >= std::ssize(counts);
}

std::vector<std::string> numeric_classes(const LabelColumn& labels, Task task) {
  const std::map<double, Index> counts = counts_in(labels);
  if (task == Task::automatic && (!are_whole(counts) || are_scattered(counts))) {
    throw FileError(labels.path, "column ", labels.column + 1, " looks continuous, with ",
                    counts.size(), " different values",
                    are_whole(counts) ? "" : " that are not all whole numbers",
                    "; give --task regression, or --task classification if they are classes");
  }
  std::vector<std::string> names;
  names.reserve(counts.size());
  for (const auto& entry : counts) {
    names.push_back(hone::detail::exact_text(entry.first + 0.0));
  }
  return names;
}

std::vector<std::string> spelled_classes(const LabelColumn& labels, Task task) {
  std::map<std::string, Index> counts;
  for (Index row = 0; row < labels.table.rows; ++row) {
    ++counts[labels.spelling(row)];
  }
  if (task == Task::automatic &&
      (are_scattered(counts) || std::ssize(counts) == labels.table.rows)) {
    throw FileError(labels.path, "column ", labels.column + 1, " has ", counts.size(),
                    " different texts such as ", hone::detail::excerpt(labels.spelling(0)),
                    "; save quantities as plain numbers and give --task regression, or give --task "
                    "classification if they are classes");
  }
  std::vector<std::string> names;
  names.reserve(counts.size());
  for (const auto& entry : counts) {
    names.push_back(entry.first);
  }
  return names;
}

Index checked_column(const std::string& path, const FileMatrix& table, Index given) {
  if (given == 0 || given > table.cols || given < -table.cols) {
    throw FileError(path, "there is no column ", given, " among its ", table.cols);
  }
  return given > 0 ? given - 1 : table.cols + given;
}

}  // namespace

std::string LabelColumn::name(Index row) const {
  if (has_words() && table.words.contains(row)) {
    return table.words.at(row);
  }
  // Adding zero takes the sign off −0.
  return hone::detail::exact_text(value(row) + 0.0);
}

std::string LabelColumn::spelling(Index row) const {
  return table.spellings.contains(column) ? table.spellings.at(column)[row] : name(row);
}

std::vector<std::string> LabelColumn::classes(Task task) const {
  const bool as_text =
      has_words() || (task == Task::classification && !are_whole(counts_in(*this)));
  std::vector<std::string> names =
      as_text ? spelled_classes(*this, task) : numeric_classes(*this, task);
  if (names.size() < 2 || std::ssize(names) > most_classes) {
    throw FileError(path, "column ", column + 1, " must hold from 2 to ", most_classes,
                    " different labels, but has ", names.size());
  }
  return names;
}

Index find_label_column(const std::string& path, const FileMatrix& table,
                        std::optional<Index> given, Task task) {
  const Index last = table.cols - 1;
  if (given) {
    return checked_column(path, table, *given);
  }
  if (task == Task::regression || table.word_column == last) {
    return last;
  }
  const bool at_first = table.word_column == 0 || looks_like_labels({path, table, 0});
  if (at_first == looks_like_labels({path, table, last})) {
    throw FileError(path,
                    at_first ? "both the first and the last column look"
                             : "neither the first nor the last column looks",
                    " like labels; give --label-column, such as 1 or -1",
                    at_first ? "" : ", or --task regression to predict a quantity");
  }
  return at_first ? 0 : last;
}
