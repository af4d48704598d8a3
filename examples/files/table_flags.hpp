// The flags that settle a table which could be read in two ways.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include "table.hpp"

class TableFlags {
 public:
  void declare(CLI::App& app) {
    constexpr int most_header_rows = 1000;
    app.add_option("--decimal", decimal_, "The decimal mark of tables, where they leave it open")
        ->check(CLI::IsMember({"point", "comma"}));
    app.add_option("--header-rows", header_rows_,
                   "The lines above a table's numbers, where it leaves that open")
        ->check(CLI::Range(0, most_header_rows));
  }

  hone::detail::TableOptions options() const {
    using hone::detail::Mark;
    const Mark given = decimal_ == "comma" ? Mark::comma : Mark::point;
    return {.decimal = decimal_.empty() ? Mark::unknown : given, .header_rows = header_rows_};
  }

 private:
  std::string decimal_;
  std::optional<hone::Index> header_rows_;
};
