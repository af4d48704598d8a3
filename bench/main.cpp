// Runs the benchmarks, and prints their medians as a table of ratios.

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <hone/cpu/cpu.hpp>
#include <map>
#include <string>
#include <vector>

#include "harness.hpp"

namespace {

class RatioTable : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetErrorStream(), context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name == "median" || run.repetitions == 1) {
        rows_.insert_or_assign(run.family_index, run);
      }
    }
  }

  void Finalize() override {
    std::printf("\n%-36s %-10s %10s %8s %13s %15s\n", "case", "contender", "seconds", "Gop/s",
                "hone's speed", "backward error");
    for (const auto& [position, run] : rows_) {
      print_row(run);
    }
  }

 private:
  static std::string case_of(const Run& run) {
    const std::string& name = run.run_name.function_name;
    return name.substr(0, name.find('/'));
  }

  static std::string contender_of(const Run& run) {
    return run.run_name.function_name.substr(case_of(run).size() + 1);
  }

  static double seconds_of(const Run& run) {
    return run.GetAdjustedRealTime() / benchmark::GetTimeUnitMultiplier(run.time_unit);
  }

  static double speed_of(const Run& run) {
    const auto rate = run.counters.find("Gop/s");
    return rate != run.counters.end() ? rate->second.value : 1 / seconds_of(run);
  }

  static void print_counter(const Run& run, const char* name, int width, const char* format) {
    const auto counter = run.counters.find(name);
    if (counter == run.counters.end()) {
      std::printf(" %*s", width, "");
    } else {
      std::printf(format, width, counter->second.value);
    }
  }

  void print_ratio(const Run& peer) const {
    for (const auto& [position, run] : rows_) {
      if (case_of(run) == case_of(peer) && contender_of(run) == "hone" && &run != &peer) {
        std::printf(" %12.2fx", speed_of(run) / speed_of(peer));
        return;
      }
    }
    std::printf(" %13s", "");
  }

  void print_row(const Run& run) const {
    std::printf("%-36s %-10s %10.6f", case_of(run).c_str(), contender_of(run).c_str(),
                seconds_of(run));
    print_counter(run, "Gop/s", 8, " %*.0f");
    print_ratio(run);
    print_counter(run, "backward error", 15, " %*.1e");
    std::printf("  %s\n", run.report_label.c_str());
  }

  /// In the order of registration.
  std::map<std::int64_t, Run> rows_;
};

std::string ask_openblas(const char* function) {
  const auto query = reinterpret_cast<const char* (*)()>(dlsym(RTLD_DEFAULT, function));
  return query == nullptr ? "not OpenBLAS" : query();
}

/// MKL is preloaded, in front of the library that was linked.
void describe_lapack() {
  if (const auto query =
          reinterpret_cast<void (*)(char*, int)>(dlsym(RTLD_DEFAULT, "MKL_Get_Version_String"))) {
    constexpr int longest = 255;
    std::array<char, longest + 1> version{};
    query(version.data(), longest);
    benchmark::AddCustomContext("LAPACK", version.data());
    return;
  }
  benchmark::AddCustomContext("LAPACK", ask_openblas("openblas_get_config"));
  benchmark::AddCustomContext("LAPACK kernels", ask_openblas("openblas_get_corename"));
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  const hone::Cpu cpu;
  benchmark::AddCustomContext("hone kernels", std::string(cpu.instruction_set()));
  benchmark::AddCustomContext("hone threads", std::to_string(cpu.threads()));
  describe_lapack();
  register_convert_benchmarks();
  register_gemm_benchmarks();
  register_solve_benchmarks();
  register_job_benchmarks();
  RatioTable table;
  benchmark::RunSpecifiedBenchmarks(&table);
  benchmark::Shutdown();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
