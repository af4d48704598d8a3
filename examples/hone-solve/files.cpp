#include "files.hpp"

#include <hone/nn/atomic_file.hpp>
#include "../files/matrix_market.hpp"
#include "../files/npy.hpp"

void check_output_path(const std::string& path, const std::vector<std::string>& inputs) {
  if (!path.ends_with(".mtx") && !path.ends_with(".npy")) {
    throw FileError(path, "--out must end in .mtx or .npy");
  }
  const std::filesystem::path target = hone::detail::writable_target(path);
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (std::filesystem::equivalent(target, input, ignored)) {
      throw FileError(path, "--out would overwrite an input");
    }
  }
}

void write_matrix(const std::string& path, const FileMatrix& matrix) {
  hone::detail::write_atomically(path, [&](std::ostream& out) {
    if (path.ends_with(".npy")) {
      hone::detail::write_npy(out, matrix);
    } else {
      hone::detail::write_matrix_market(out, matrix);
    }
  });
}
