#include "program.hpp"

#include <CLI/CLI.hpp>

#include "table_flags.hpp"

std::optional<int> parse_flags(const char* name, const char* description, int argc, char** argv,
                               const std::function<void(CLI::App&)>& declare) {
  CLI::App app(description, name);
  declare(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_bad_input;
  }
  return std::nullopt;
}

void TableFlags::declare(CLI::App& app) {
  constexpr int most_header_rows = 1000;
  app.add_option("--decimal", decimal_, "The decimal mark of tables, where they leave it open")
      ->check(CLI::IsMember({"point", "comma"}));
  app.add_option("--header-rows", header_rows_,
                 "The lines above a table's numbers, where it leaves that open")
      ->check(CLI::Range(0, most_header_rows));
}
