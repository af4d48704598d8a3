#include "labels.hpp"

#include <algorithm>
#include <hone/nn/labels.hpp>

namespace {

using hone::Index;
using hone::detail::Census;
using hone::detail::throw_misuse;

constexpr Index most_classes = 10000;

enum class Likeness { none, two_numbers, labels };

bool is_text(const Census& census) {
  return census.words > 0 && !census.has_slips();
}

/// Labels repeat, and are words, consecutive numbers, or ±1.
Likeness likeness_of(const Census& census) {
  if (is_text(census)) {
    return census.hardly_repeats() ? Likeness::none : Likeness::labels;
  }
  const Index count = std::ssize(census.counts()) - census.words;
  if (count < 2 || count > most_classes || 2 * count > census.filled() || !census.are_whole) {
    return Likeness::none;
  }
  const bool are_signs = count == 2 && census.least == -1 && census.largest == 1;
  if (census.largest - census.least + 1 <= static_cast<double>(count) || are_signs) {
    return Likeness::labels;
  }
  return count == 2 ? Likeness::two_numbers : Likeness::none;
}

/// Many labels, of which a good share occur only once.
bool are_scattered(const std::map<std::string, Index>& counts) {
  constexpr Index few_classes = 20;
  constexpr Index lone_share = 10;
  const Index lone =
      std::ranges::count_if(counts, [](const auto& entry) { return entry.second == 1; });
  return std::ssize(counts) > few_classes && lone * lone_share >= std::ssize(counts);
}

void refuse_quantities(const Census& census, const std::string& column) {
  const std::map<std::string, Index> counts = census.counts();
  if (census.words == 0 && (!census.are_whole || are_scattered(counts))) {
    throw_misuse(column, " looks continuous, with ", counts.size(), " different values",
                 census.are_whole ? "" : " that are not all whole numbers",
                 "; give --task regression, or --task classification if they are classes");
  }
  if (census.words > 0 && (are_scattered(counts) || std::ssize(counts) == census.cells.size())) {
    throw_misuse(
        column, " has ", counts.size(), " different texts such as ",
        hone::detail::excerpt(census.cells.text(census.first_word)),
        "; give another --label-column, or save quantities as plain numbers and give --task "
        "regression, or give --task classification if they are classes");
  }
}

}  // namespace

Index find_column(const hone::nn::Table& table, const std::string& given) {
  const Index width = std::ssize(table.columns);
  Index number = 0;
  if (hone::detail::read_decimal(given, number) == std::errc{} && number != 0 && number <= width &&
      number >= -width) {
    return number > 0 ? number - 1 : width + number;
  }
  const hone::detail::Spellings names(hone::detail::names_in(table.columns));
  const std::optional<Index> place = names.find(given);
  if (!place) {
    throw_misuse("there is ", names.has(given) ? "more than one" : "no", " column ",
                 hone::detail::excerpt(given), " among its ", width);
  }
  return *place;
}

Index guess_label_column(const hone::nn::Table& table, Task task) {
  const Census first(table.columns.front());
  const Census last(table.columns.back());
  const Likeness at_first = likeness_of(first);
  const Likeness at_last = likeness_of(last);
  const bool only_last_is_text = is_text(last) && !(is_text(first) && at_first == Likeness::labels);
  if (task == Task::regression || only_last_is_text || at_last > at_first) {
    return std::ssize(table.columns) - 1;
  }
  if (at_first == at_last) {
    const bool both = at_first != Likeness::none;
    throw_misuse(both ? "both the first and the last column look"
                      : "neither the first nor the last column looks",
                 " like labels; give --label-column a name, or a number such as 1 or -1",
                 both ? "" : ", or --task regression to predict a quantity");
  }
  return 0;
}

std::vector<Index> rows_to_learn_from(const hone::nn::Table& table, Index place) {
  const Census census(table.columns[place]);
  hone::detail::refuse_slips(table, place, census);
  return hone::detail::labelled_rows(table.columns[place], census.words > 0);
}

std::vector<std::string> checked_classes(const hone::nn::Table& table, Index place,
                                         std::span<const Index> rows, Task task) {
  const hone::nn::Cells& labels = table.columns[place];
  const std::string column = hone::detail::column_in_words(labels.name, place);
  if (task == Task::automatic) {
    refuse_quantities(Census(labels), column);
  }
  std::vector<std::string> names = hone::detail::classes_of(labels, rows);
  if (names.size() < 2 || std::ssize(names) > most_classes) {
    throw_misuse(column, " must hold from 2 to ", most_classes, " different labels, but has ",
                 names.size());
  }
  return names;
}
