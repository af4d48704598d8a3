// The flags that settle a table which could be read in two ways.
#pragma once

#include <optional>
#include <string>

#include "files/table.hpp"
#include "program.hpp"

class TableFlags {
 public:
  void declare(CLI::App& app);

  hone::detail::TableOptions options() const {
    using hone::detail::Mark;
    const Mark given = decimal_ == "comma" ? Mark::comma : Mark::point;
    return {.decimal = decimal_.empty() ? Mark::unknown : given, .header_rows = header_rows_};
  }

 private:
  std::string decimal_;
  std::optional<hone::Index> header_rows_;
};
