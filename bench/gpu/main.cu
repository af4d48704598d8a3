// hone beside cuSOLVER, with every matrix already on the device. bench/gpu_check.sh runs each step.
//
// hone's time is the whole public call. The peers are spared their copy of A and their workspace.
// Contenders are interleaved, and each time is a median after a warm-up. Every answer is judged.

#include <algorithm>
#include <functional>
#include <hone/cuda.cuh>
#include <map>
#include <vector>

#include "peers.hpp"
#include "phases.hpp"
#include "problem.hpp"
#include "quick_start.hpp"

using namespace hone::detail;

namespace {

const std::vector<Case> small_cases{
    {Method::lu, 4099}, {Method::cholesky, 4099}, {Method::qr, 8195, 2051}};
const std::vector<Case> large_cases{{Method::lu, 32768},
                                    {Method::lu, 32768, 32768, true},
                                    {Method::cholesky, 32768},
                                    {Method::qr, 65536, 8192}};

struct Contender {
  std::string name;
  std::function<Timing()> run;
  /// A peer's poor answer is shown, but is no failure of hone's.
  bool must_be_accurate = true;
  std::vector<double> seconds{};
  std::string remark{};
  double error = 0;
};

class Race {
 public:
  explicit Race(const Case& kind) : kind_(kind), problem_(gpu_, kind) {}

  void add_hone(const std::string& name, Precision precision, const Tuning& tuning = {}) {
    contenders_.push_back({name, [=, this] {
                             lane().tuning() = tuning;
                             hone::Report report;
                             const double seconds = seconds_of(lane().queue(), [&] {
                               report = problem_.solve({.precision = precision});
                             });
                             return Timing{seconds, summary_of(report), report.ok()};
                           }});
  }

  void add_peer(const std::string& name, const std::function<Peer>& peer) {
    copy_.resize(lane(), kind_.rows, kind_.cols + 1);
    const auto run = [=, this] {
      const MatrixView<double> b = copy_.col(kind_.cols);
      lane().copy(unscaled(problem_.a()), copy_.first_cols(kind_.cols));
      lane().copy(unscaled(problem_.b()), b);
      const Timing timing = peer(lane().queue(), copy_.first_cols(kind_.cols), b);
      lane().copy(unscaled(b.row_range(0, kind_.cols)), problem_.x());
      return timing;
    };
    contenders_.push_back({name, run, false});
  }

  /// Returns whether all hone's answers were accurate.
  bool run(int rounds) {
    for (int round = 0; round <= rounds; ++round) {
      for (Contender& contender : contenders_) {
        run_once(contender, round > 0);
      }
    }
    bool passed = true;
    for (Contender& contender : contenders_) {
      std::ranges::sort(contender.seconds);
      const double median = contender.seconds[rounds / 2];
      const bool accurate = problem_.is_accurate(contender.error);
      std::printf("%-26s %-24s %9.4f s %6.2fx %8.1e  %s%s\n", kind_.name().c_str(),
                  contender.name.c_str(), median, median / contenders_.front().seconds[rounds / 2],
                  contender.error, contender.remark.c_str(), accurate ? "" : "  INACCURATE");
      passed = passed && (accurate || !contender.must_be_accurate);
    }
    return passed;
  }

  /// Without look-ahead, so that the parts add up.
  bool print_phases() {
    add_hone("hone, one stream", Precision::automatic, {.look_ahead = false});
    const bool passed = run(1);
    PhaseTimes times;
    lane().observer() = std::ref(times);
    contenders_.front().run();
    lane().observer() = nullptr;
    times.print();
    return passed;
  }

 private:
  LaneOf<hone::Cuda>& lane() { return BackendAccess::lane(gpu_); }

  /// One contender's failure must not cost the other rows.
  void run_once(Contender& contender, bool timed) {
    problem_.spoil_x();
    Timing timing;
    try {
      timing = contender.run();
    } catch (const hone::CudaError& error) {
      timing = {infinity, error.what(), false};
    }
    if (timed) {
      contender.seconds.push_back(timing.seconds);
    }
    contender.remark = timing.remark;
    contender.error = max_or_nan(contender.error, timing.ok ? problem_.backward_error() : infinity);
  }

  hone::Cuda gpu_;
  Case kind_;
  Problem<hone::Cuda> problem_;
  Matrix<double, LaneOf<hone::Cuda>> copy_;
  std::vector<Contender> contenders_;
};

bool check_case(const Case& kind) {
  hone::Cuda gpu;
  return check_solves(gpu, kind, [](MatrixView<double> /*x*/) {});
}

bool race_peers(const Case& kind) {
  Race race(kind);
  race.add_hone("hone", Precision::automatic);
  if (kind.method == Method::lu) {
    race.add_peer("getrf", run_getrf);
  } else if (kind.method == Method::cholesky) {
    race.add_peer("potrf", run_potrf);
  } else {
    race.add_peer("geqrf", run_geqrf);
    race.add_peer("normal equations", run_normal_equations);
  }
  return race.run(5);
}

/// It may be slow, or fall back to FP64, so it has a step of its own.
bool race_irs(const Case& kind) {
  if (kind.method != Method::lu) {
    return true;
  }
  Race race(kind);
  race.add_hone("hone", Precision::automatic);
  race.add_peer("IRS fp16", std::bind_front(run_irs, CUSOLVER_R_16F));
  race.add_peer("IRS tf32", std::bind_front(run_irs, CUSOLVER_R_TF32));
  return race.run(3);
}

bool print_phases(const Case& kind) {
  return Race(kind).print_phases();
}

/// Each choice is changed on its own.
bool sweep_choices(const Case& kind) {
  Race race(kind);
  race.add_hone("as chosen", Precision::automatic);
  for (const Precision precision :
       {Precision::fp16, Precision::tf32, Precision::fp16x3, Precision::fp64}) {
    race.add_hone(concatenate("first rung ", precision), precision);
  }
  for (const Index outer : {512, 1024, 2048, 4096}) {
    race.add_hone(concatenate("outer block ", outer), Precision::automatic, {.outer_block = outer});
  }
  race.add_hone("inner block 128", Precision::automatic, {.inner_block = 128});
  race.add_hone("no look-ahead", Precision::automatic, {.look_ahead = false});
  race.add_hone("cublas trsm", Precision::automatic, {.own_solves = false});
  race.add_hone("rounding after", Precision::automatic, {.round_inside = false});
  if (kind.method == Method::lu) {
    race.add_hone("cuSOLVER's panel", Precision::automatic, {.tournament = false});
    for (const Index work : {0, 4000, 32000}) {
      race.add_hone(concatenate("panel work ", work), Precision::automatic, {.panel_work = work});
    }
    for (const int players : {256, 512}) {
      race.add_hone(concatenate("players ", players), Precision::automatic, {.players = players});
    }
  }
  return race.run(1);
}

std::vector<Case> cases_of_every_size() {
  std::vector<Case> cases;
  for (const Index shrink : {1, 2, 4, 8}) {
    for (const Case& kind : large_cases) {
      cases.push_back({kind.method, kind.rows / shrink, kind.cols / shrink, kind.mild});
    }
  }
  return cases;
}

/// It needs no driver.
void print_versions() {
  const auto version_of = [](auto get_property) {
    int major = 0;
    int minor = 0;
    int patch = 0;
    get_property(MAJOR_VERSION, &major);
    get_property(MINOR_VERSION, &minor);
    get_property(PATCH_LEVEL, &patch);
    return concatenate(major, '.', minor, '.', patch);
  };
  int driver = 0;
  cudaDriverGetVersion(&driver);
  std::printf("CUDA driver API %d (0 is none), runtime %d, cuBLAS %s, cuSOLVER %s\n", driver,
              CUDART_VERSION, version_of(cublasGetProperty).c_str(),
              version_of(cusolverGetProperty).c_str());
}

void print_card() {
  const Card card = current_card();
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, card.device), "cudaGetDeviceProperties");
  std::printf("%s, taken to sustain %.0f FP16, %.0f FP32 and %.1f FP64 Tflop/s, and %.2f TB/s\n",
              properties.name, card.rates.half_flops / 1e12, card.rates.fp32_flops / 1e12,
              card.rates.fp64_flops / 1e12, card.rates.bytes / 1e12);
}

struct Step {
  bool (*run)(const Case&);
  std::vector<Case> cases;
};

}  // namespace

int main(int count, char** arguments) try {
  // What has been printed must survive a hang.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::map<std::string, Step> steps{{"check", {check_case, small_cases}},
                                          {"race", {race_peers, cases_of_every_size()}},
                                          {"irs", {race_irs, cases_of_every_size()}},
                                          {"phases", {print_phases, cases_of_every_size()}},
                                          {"sweep", {sweep_choices, cases_of_every_size()}}};
  const std::string step = count > 1 ? arguments[1] : "";
  if (step == "card") {
    print_versions();
    print_card();
    // The first calls read the libraries from disk, which no later step should wait for.
    race_peers({Method::lu, 512});
    return 0;
  }
  if (step == "model") {
    compare_model_with_card(Queue());
    return 0;
  }
  if (step == "quickstart") {
    hone::Cuda gpu;
    return solve_quick_start(gpu) ? 0 : 1;
  }
  if (!steps.contains(step)) {
    std::puts(
        "Usage: gpu-bench card|model|quickstart\n"
        "       gpu-bench check|race|irs|phases|sweep [PART OF A CASE'S NAME...]");
    return 2;
  }
  bool passed = true;
  for (const Case& kind : steps.at(step).cases) {
    const auto names_it = [&](const char* part) {
      return kind.name().find(part) != std::string::npos;
    };
    if (count == 2 || std::any_of(arguments + 2, arguments + count, names_it)) {
      passed = steps.at(step).run(kind) && passed;
    }
  }
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
