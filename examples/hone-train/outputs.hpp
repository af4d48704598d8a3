// The files that hone-train writes, checked before any work.
#pragma once

#include <array>
#include <filesystem>
#include <fstream>
#include <hone/nn/atomic_file.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "arguments.hpp"

using NamedPath = std::pair<std::string, std::optional<std::string>>;

inline bool holds_a_model(const std::filesystem::path& path) {
  std::array<char, 9> start{};
  std::ifstream in(path, std::ios::binary);
  return in.read(start.data(), start.size()) && start[7] == 0 && start[8] == '{';
}

/// A model may only replace a model, and a table anything else.
inline void check_kind(const std::string& flag, const std::string& path) {
  const bool writes_a_model = flag != "--out";
  if (std::ifstream(path).peek() != EOF && holds_a_model(path) != writes_a_model) {
    throw hone::detail::FileError(path, flag, " would overwrite ",
                                  writes_a_model ? "a file that is no checkpoint" : "a model");
  }
}

/// Finds what would make writing fail, or destroy something else.
inline void check_outputs(const Arguments& arguments) {
  using hone::detail::FileError;
  std::vector<NamedPath> taken{{"--model", arguments.model}, {"--predict", arguments.predict}};
  for (const auto& [flag, path] :
       {NamedPath{"--save", arguments.save}, NamedPath{"--save-int8", arguments.save_int8},
        NamedPath{"--save-shared", arguments.save_shared}, NamedPath{"--out", arguments.out}}) {
    if (path) {
      const std::filesystem::path target = hone::detail::writable_target(*path);
      for (const auto& [other_flag, other] : taken) {
        if (other &&
            std::filesystem::weakly_canonical(std::filesystem::absolute(*other)) == target) {
          throw FileError(*path, flag, " would overwrite the file of ", other_flag);
        }
      }
      check_kind(flag, *path);
    }
    taken.emplace_back(flag, path);
    // Only --save may replace the run that it carries on.
    taken.emplace_back("--resume", arguments.resume);
  }
}
