// What the command-line programs do around their work.
#pragma once

#include <csignal>
#include <cstdio>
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

/// Throws if anything that was printed so far is lost.
inline void flush_output() {
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::runtime_error("cannot write to standard output");
  }
}

/// Parses the flags, and returns the exit code of `run`. Any error is printed, and gives 2.
template <class Arguments, class ExitCode>
int run_program(const char* name, const char* description, int argc, char** argv,
                void (*declare)(CLI::App&, Arguments&),
                ExitCode (*run)(const Arguments&)) noexcept {
  // A limit on the file size, or a closed pipe, then fails a write instead of killing the program.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    Arguments arguments;
    const auto declare_flags = [&](CLI::App& app) { declare(app, arguments); };
    const std::optional<int> early_exit = parse_flags(name, description, argc, argv, declare_flags);
    const int code = early_exit ? *early_exit : run(arguments);
    flush_output();
    return code;
  } catch (const std::bad_alloc&) {
    std::cerr << name << ": out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
  }
  return exit_bad_input;
}
