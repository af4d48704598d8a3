// The column of a table that is to be predicted.
#pragma once

#include <hone/nn/table.hpp>
#include <span>
#include <string>
#include <vector>

/// Automatic is classification, unless the labels look continuous: then it is refused.
enum class Task { automatic, classification, regression };

/// `given` is a number from 1 or back from −1, or else a name.
hone::Index find_column(const hone::nn::Table& table, const std::string& given);

/// A regression takes the last column. For classes it must be plain whether it is the first or the
/// last.
hone::Index guess_label_column(const hone::nn::Table& table, Task task);

/// Those that have a label.
std::vector<hone::Index> rows_to_learn_from(const hone::nn::Table& table, hone::Index place);

/// Throws if the labels in these rows are no classes.
std::vector<std::string> checked_classes(const hone::nn::Table& table, hone::Index place,
                                         std::span<const hone::Index> rows, Task task);
