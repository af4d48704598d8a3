// What the command-line programs do around their work.
#pragma once

#include <csignal>
#include <functional>
#include <iostream>
#include <new>
#include <optional>
#include <stdexcept>

namespace CLI {
class App;
}

inline constexpr int exit_bad_input = 2;

/// Returns an exit code if it has printed the help or an error, and there is nothing more to do.
std::optional<int> parse_flags(const char* name, const char* description, int argc, char** argv,
                               const std::function<void(CLI::App&)>& declare);

/// Parses the flags, and returns the exit code of `run`. Any error is printed, and gives 2.
template <class Arguments, class ExitCode>
int run_program(const char* name, const char* description, int argc, char** argv,
                void (*declare)(CLI::App&, Arguments&),
                ExitCode (*run)(const Arguments&)) noexcept {
  // A limit on the file size then fails a write, which cleans up, instead of killing the program.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    Arguments arguments;
    const auto declare_flags = [&](CLI::App& app) { declare(app, arguments); };
    if (const auto early_exit = parse_flags(name, description, argc, argv, declare_flags)) {
      return *early_exit;
    }
    const ExitCode code = run(arguments);
    if (!std::cout.flush()) {
      throw std::runtime_error("cannot write to standard output");
    }
    return code;
  } catch (const std::bad_alloc&) {
    std::cerr << name << ": out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
  }
  return exit_bad_input;
}
