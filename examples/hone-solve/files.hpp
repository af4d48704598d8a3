// Writing a matrix to a file. Every failure is a FileError that names the file.
#pragma once

#include <string>
#include <vector>
#include "../files/file_matrix.hpp"

using hone::detail::FileError;
using hone::detail::FileMatrix;

/// Finds, before any work is done, what would make `write_matrix` fail or destroy an input.
void check_output_path(const std::string& path, const std::vector<std::string>& inputs);

/// Writes .mtx or .npy, by the extension. The file is either complete or as it was before.
void write_matrix(const std::string& path, const FileMatrix& matrix);
