// The system that hone-solve is asked to solve, and what can be seen of it before solving.
#pragma once

#include <optional>
#include <string>
#include "../files/table.hpp"

#include "files.hpp"

struct Problem {
  /// Either all of them are complex or none is.
  FileMatrix a;
  FileMatrix b;
  /// If B was made from it.
  std::optional<FileMatrix> known_x{};
};

/// Without a B, makes one from x = (1, ..., 1). For a wide A, whose solution is the one of least
/// norm, x is Aᴴ (1, ..., 1).
Problem read_problem(const std::string& a_path, const std::optional<std::string>& b_path,
                     hone::detail::TableOptions options);

/// The first element, counted from one, that keeps a square matrix from being exactly Hermitian.
std::optional<std::string> find_asymmetry(const FileMatrix& a);

bool has_positive_diagonal(const FileMatrix& a);

/// ‖x − known‖∞ / ‖known‖∞
double relative_error(const FileMatrix& x, const FileMatrix& known);
