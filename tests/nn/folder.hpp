// A temporary folder with one file in it.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

/// One that an earlier version wrote. HONE_STORED_FILES is their folder where the sources are not.
inline std::string stored_file(const char* name) {
  const char* folder = std::getenv("HONE_STORED_FILES");
  return (folder != nullptr ? folder : std::filesystem::path(__FILE__).parent_path()) / name;
}

struct Folder {
  Folder() { std::filesystem::create_directories(path); }
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string read() const {
    std::ifstream in(file, std::ios::binary);
    return {std::istreambuf_iterator<char>(in), {}};
  }

  void write(const std::string& bytes) const { std::ofstream(file, std::ios::binary) << bytes; }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("hone-test-" + std::to_string(getpid()));
  std::string file = path / "model.safetensors";
};
