// The distributed solvers. Every rank makes the whole problem too, to check the answer with.

#include <hone/mpi/column_blocks.hpp>
#include <hone/mpi/qr.hpp>
#include <thread>

#include "../scalars/hard_inputs.hpp"
#include "harness.hpp"

namespace {

constexpr double condition = 20;
const ScalarKind real = kind_of(false);

MatrixXcd mild(const ScalarKind& kind, Method method, Index n) {
  return conditioned(kind, method, method == Method::qr ? n + 23 : n, n, n == 1 ? 1 : condition, n);
}

/// What a call throws, which must be the same on every rank.
template <class Error, class Call>
std::string thrown(const Call& call) {
  std::string message = "nothing";
  try {
    call();
  } catch (const Error& error) {
    message = error.what();
  }
  CHECK(same_everywhere(message));
  return message;
}

bool reductions_fail = false;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): it replaces MPI's own, as a profiler would.
int MPI_Reduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm) {
  return reductions_fail ? MPI_ERR_OTHER
                         : PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
}

TEST_SUITE_BEGIN("mpi-solvers");

TEST_CASE("every method, scalar and kind of rung passes without fallback, in any blocks") {
  // Kept as they are, too small, oblong and offset, and so large that one rank has everything.
  constexpr std::array<Blocks, 4> layouts{{{32}, {5}, {16, 9, 1, 2}, {500}}};
  std::size_t turn = 0;
  for (const ScalarKind& kind : {real, kind_of(true)}) {
    for (const Method method : all_methods) {
      const MatrixXcd a = mild(kind, method, kind.complex ? 101 : 203);
      const MatrixXcd b = random_matrix(kind, a.rows(), 3, 1);
      ++turn;
      for (const Precision precision :
           {Precision::int16, Precision::fp16, Precision::fp32, Precision::fp64}) {
        const Outcome outcome =
            solve_on_grid(kind, method, a, b, {precision, false}, layouts[turn++ % layouts.size()]);
        check_outcome(kind, method, a, b, condition, outcome);
        CHECK(outcome.report.precision ==
              (method == Method::qr ? std::max(precision, Precision::fp32) : precision));
        // The first solve shows that the products were rounded, and that nothing else was wrong.
        const double first_error = outcome.report.attempts[0].history[0];
        CHECK(
            (method == Method::qr ||
             (first_error < 0x1p-10 && (first_error > 10 * u32) == (precision < Precision::fp32))));
      }
    }
  }
}

TEST_CASE("ranks may own nothing, and there may be nothing to own") {
  for (const Method method : all_methods) {
    for (const Index n : {1, 3}) {
      const MatrixXcd a = mild(real, method, n);
      const MatrixXcd b = random_matrix(real, a.rows(), 1, 1);
      check_outcome(real, method, a, b, condition,
                    solve_on_grid(real, method, a, b, {Precision::int16, false}, {2, 2, 1, 1}));
    }
    CHECK(solve_on_grid(real, method, MatrixXcd(0, 0), MatrixXcd(0, 2)).report.ok());
    CHECK(solve_on_grid(real, method, MatrixXcd::Identity(3, 3), MatrixXcd(3, 0)).report.ok());
  }
}

TEST_CASE(
    "a later block of columns hides neither an earlier block's failure nor its own cancellation") {
  const auto block = [](Status status, Index rank, Ending ending) {
    hone::Report report{.status = status, .rank = rank};
    report.columns.resize(1);
    report.attempts.push_back({.ending = ending});
    return report;
  };
  hone::Report whole;
  whole.columns.resize(3);
  hone::detail::append_report(whole, block(Status::not_converged, -1, Ending::step_limit), 0);
  hone::detail::append_report(whole, block(Status::ok, 5, Ending::converged), 1);
  CHECK((whole.status == Status::not_converged && whole.rank == 5));
  hone::detail::append_report(whole, block(Status::not_converged, -1, Ending::cancelled), 2);
  CHECK((whole.attempts.size() == 1 && whole.attempts[0].ending == Ending::cancelled));
}

TEST_CASE("adjoints, wide matrices, either triangle, many columns and full accuracy") {
  const ScalarKind kind = kind_of(true);
  for (const Method method : all_methods) {
    const MatrixXcd a = mild(kind, method, 45);
    MatrixXcd stored = a.adjoint();
    if (method == Method::cholesky) {
      stored.triangularView<Eigen::StrictlyLower>().setConstant(nan64);
    }
    const MatrixXcd b = random_matrix(kind, a.rows(), 35, 1);
    const hone::Options options{
        .precision = Precision::int16,
        .fallback = false,
        .triangle = method == Method::cholesky ? hone::Triangle::upper : hone::Triangle::automatic,
        .operation = Operation::adjoint};
    const Outcome many = solve_on_grid(kind, method, stored, b, options, {8, 11});
    check_outcome(kind, method, a, b, condition, many);
    CHECK((many.report.attempts.size() == 1 && many.report.columns.back().passed));

    const MatrixXcd c = b.topLeftCorner(45, 1);
    const Outcome full = solve_on_grid(kind, method, a.adjoint(), c,
                                       {Precision::int16, false, hone::Accuracy::full}, {8});
    const MatrixXcd exact = pseudo_solution(a.adjoint(), c);
    CHECK((full.report.ok() && (full.x - exact).norm() <= u64 * exact.norm() / 2));
  }
}

TEST_CASE("singular, indefinite and non-finite input ends with the right status") {
  MatrixXcd a = integers(90, 90, 9, 1);
  a.col(7) = a.col(3) + a.col(5);
  MatrixXcd b = a.rowwise().sum();
  const Status status = solve_on_grid(real, Method::lu, a, b, {Precision::int16}).report.status;
  CHECK((status == Status::singular || status == Status::ill_conditioned));
  a.col(70).setZero();
  CHECK(solve_on_grid(real, Method::lu, a, b, {Precision::int16}).report.status ==
        Status::singular);

  a = mild(real, Method::cholesky, 90);
  a(80, 2) = 5;
  const Outcome indefinite = solve_on_grid(real, Method::cholesky, a, b, {Precision::int16});
  CHECK((indefinite.report.status == Status::not_positive_definite &&
         indefinite.x.array().isNaN().all()));
  for (const Method method : all_methods) {
    b(40) = inf64;
    CHECK((solve_on_grid(real, method, a, b).report.non_finite_at == hone::Position{'B', 40, 0}));
    MatrixXcd poisoned = a;
    poisoned(70, 37) = nan64;
    const hone::Report report = solve_on_grid(real, method, poisoned, b).report;
    CHECK((report.status == Status::non_finite &&
           report.non_finite_at == hone::Position{'A', 70, 37}));
  }
}

TEST_CASE("pivots that overflow climb the ladder to QR") {
  MatrixXcd a = MatrixXcd::Identity(150, 150);
  a.triangularView<Eigen::StrictlyLower>().setConstant(-0.99);
  a.rightCols(1).setOnes();
  const MatrixXcd b = uniform(150, 1, 1);
  const Outcome outcome = solve_on_grid(real, Method::lu, a, b, {Precision::int16});
  check_outcome(real, Method::lu, a, b, 150, outcome);
  CHECK(outcome.report.method == Method::qr);
}

TEST_CASE("deficient rank gives the minimum-norm solution, tall or wide") {
  for (const ScalarKind& kind : {real, kind_of(true)}) {
    const MatrixXcd left = random_matrix(kind, 100, 40, 1);
    MatrixXcd right = random_matrix(kind, 40, 75, 2);
    right.leftCols(9) *= 16;
    const MatrixXcd a = product(left, right);
    const MatrixXcd b = random_matrix(kind, 100, 2, 3);
    const Outcome tall = solve_on_grid(kind, Method::qr, a, b);
    const Outcome wide = solve_on_grid(kind, Method::qr, a.adjoint(), b.topRows(75));
    CHECK((tall.report.status == Status::rank_deficient && tall.report.rank == 40 &&
           wide.report.rank == 40));
    CHECK(tall.x.isApprox(pseudo_solution(right, pseudo_solution(left, b)), 1e-12));
    CHECK(wide.x.isApprox(
        pseudo_solution(left.adjoint(), pseudo_solution(right.adjoint(), b.topRows(75))), 1e-12));
  }
}

TEST_CASE("penalties, units, weights and zero solutions are no harder on a grid") {
  for (const ScalarKind& kind : {real, kind_of(true)}) {
    const SolverUnderTest solver{kind, [&](Method method, const MatrixXcd& a, const MatrixXcd& b,
                                           const hone::Options& options) {
                                   return solve_on_grid(kind, method, a, b, options, {8});
                                 }};
    check_heavy_column_transposed(solver);
    check_mixed_units(solver);
    if (!kind.complex) {
      check_penalties(solver);
      check_heavy_rows(solver);
      check_constant_columns(solver);
      check_zero_solutions(solver);
      check_exact_columns(solver);
      check_digits(solver);
      check_subnormal_solutions(solver);
      check_independent_columns(solver);
      check_barely_indefinite(solver);
      check_stiff_fits(solver);
      check_insensitive_systems(solver);
      check_extreme_units(solver);
    }
  }
}

TEST_CASE("factors are kept, and serve a matrix that has changed") {
  MatrixXcd a = mild(real, Method::lu, 90);
  LocalMatrix<double> own_a = dealt<double>(a, {32});
  int factorizations = 0;
  hone::mpi::Lu lu(own_a.matrix(), {.precision = Precision::int16,
                                    .fallback = false,
                                    .progress = [&](const hone::Progress& progress) {
                                      factorizations += progress.phase == hone::Phase::factoring &&
                                                                progress.fraction == 1
                                                            ? 1
                                                            : 0;
                                      return true;
                                    }});
  for (int round = 0; round < 3; ++round) {
    const MatrixXcd b = random_matrix(real, 90, 1, round);
    LocalMatrix<double> x = dealt<double>(b, {32});
    const hone::Report report = lu.solve_into(x.matrix(), x.matrix());
    check_outcome(real, Method::lu, a, b, condition, {collected(x), report});
    a += 1e-4 * random_matrix(real, 90, 90, round);
    own_a = dealt<double>(a, {32});
    lu.update(hone::mpi::borrow(own_a.matrix()));
  }
  CHECK(factorizations == 1);
}

TEST_CASE("a mistake on one rank is the same exception on all") {
  LocalMatrix<double> a = dealt<double>(mild(real, Method::lu, 20), {3});
  LocalMatrix<double> x = dealt<double>(MatrixXcd::Ones(20, 1), {3});
  const auto misuse = [&](LocalMatrix<double> own, const hone::Options& options) {
    return thrown<std::invalid_argument>(
        [&] { return hone::mpi::solve(own.matrix(), x.matrix(), x.matrix(), options); });
  };
  for (const int field : {0, 2, 4, 6, 8}) {
    LocalMatrix<double> wrong = a;
    wrong.descriptor[field] = is_last_rank() ? (field == 6 ? 7 : 2) : wrong.descriptor[field];
    CHECK((misuse(wrong, {}) != "nothing" || (field == 4 && world_rank() == 0 && is_last_rank())));
  }
  CHECK(misuse(a, {.max_steps = is_last_rank() ? -1 : 5}) ==
        "hone: max_steps is -1, but must be at least 0");
  CHECK((misuse(a, {.fallback = is_last_rank()}).ends_with("different options") ||
         (world_rank() == 0 && is_last_rank())));
}

TEST_CASE("a share that ScaLAPACK cannot address is refused before it is read") {
  constexpr int order = 200000;
  LocalMatrix<double> a = dealt<double>(MatrixXcd::Ones(20, 20), {3});
  LocalMatrix<double> x = dealt<double>(MatrixXcd::Ones(20, 1), {3});
  a.descriptor[2] = a.descriptor[3] = a.descriptor[8] = order;
  CHECK(thrown<std::invalid_argument>([&] {
          return hone::mpi::solve(a.matrix(), x.matrix(), x.matrix());
        }).ends_with("use more ranks"));
}

TEST_CASE("a workspace that ScaLAPACK cannot count is refused, and a thin fit has thin blocks") {
  using namespace hone::detail;
  const Grid grid(test_grid().context);
  double element = 0;
  const Cyclic<double> tall{{&element, 40'000'000, 10}, {}, {}};
  const auto ask = [&](Index block) {
    return thrown<std::invalid_argument>(
        [&] { with_workspace<double>(grid, tall, block, [](double*, const int*, int*) {}); });
  };
  CHECK(ask(qr_block).ends_with("use more ranks"));
  CHECK(ask(qr_block_for(tall.local.cols())) == "nothing");
}

TEST_CASE("the caller's system handle outlives a solve") {
  int handle = 0;
  Cblacs_get(test_grid().context, 10, &handle);
  CHECK(solve_on_grid(real, Method::lu, mild(real, Method::lu, 9), MatrixXcd::Ones(9, 1))
            .report.ok());
  Cblacs_gridinit(&handle, "Row", test_grid().rows, test_grid().cols);
  CHECK(handle >= 0);
  Cblacs_gridexit(handle);
}

TEST_CASE("ranks agree on a set that all of them have") {
  using hone::detail::InstructionSet;
  const hone::detail::Communicator world(MPI_COMM_WORLD);
  const InstructionSet own =
      world.rank() % 2 == 0 ? InstructionSet::avx_vnni : InstructionSet::avx512;
  CHECK(fastest_on_all(world, [&](InstructionSet set) {
          return set <= InstructionSet::avx2 || set == own;
        }) == (world.size() == 1 ? own : InstructionSet::avx2));
}

TEST_CASE("an MPI call that returns an error throws") {
  LocalMatrix<double> a = dealt<double>(mild(real, Method::lu, 20), {3});
  LocalMatrix<double> x = dealt<double>(MatrixXcd::Ones(20, 1), {3});
  hone::mpi::Lu lu(a.matrix());
  reductions_fail = true;
  const std::string message =
      thrown<std::runtime_error>([&] { return lu.solve_into(x.matrix(), x.matrix()); });
  reductions_fail = false;
  CHECK(message.starts_with("hone: an MPI call failed"));
  CHECK(lu.solve_into(x.matrix(), x.matrix()).ok());
}

TEST_CASE("a triangle is not misread, and no option is ignored") {
  const auto refusal = [](Method method, const MatrixXcd& a, const hone::Options& options) {
    return thrown<std::invalid_argument>([&] {
      return solve_on_grid(kind_of(true), method, a, MatrixXcd::Ones(9, 1), options, {2});
    });
  };
  MatrixXcd a = 4 * MatrixXcd::Identity(9, 9);
  a(6, 8) = 1;
  CHECK(refusal(Method::cholesky, a, {}).starts_with("hone: only the upper"));
  CHECK(refusal(Method::cholesky, a.transpose(), {}) == "nothing");
  CHECK(refusal(Method::lu, a, {.triangle = hone::Triangle::upper}).starts_with("hone: triangle"));
  LocalMatrix<double> own = dealt<double>(a, {2});
  CHECK(thrown<std::invalid_argument>([&] {
          return hone::mpi::Qr(own.matrix(), {Precision::int16, false});
        }).starts_with("hone: precision"));
  a(7, 7) = {4, 1};
  CHECK(refusal(Method::cholesky, a.transpose(), {}).starts_with("hone: A(7, 7) is not real"));
}

TEST_CASE("a thread that MPI does not allow is refused") {
  LocalMatrix<double> a = dealt<double>(MatrixXcd::Identity(20, 20), {3});
  LocalMatrix<double> x = dealt<double>(MatrixXcd::Ones(20, 1), {3});
  bool refused = false;
  std::thread([&] {
    try {
      refused = !hone::mpi::solve(a.matrix(), x.matrix(), x.matrix()).ok();
    } catch (const std::invalid_argument&) {
      refused = true;
    }
  }).join();
  CHECK(refused == (hone::detail::mpi_thread_level() < MPI_THREAD_SERIALIZED));
}

TEST_CASE("one rank may fail or cancel at any point, and the factors stay usable") {
  const MatrixXcd a = mild(real, Method::lu, 70);
  const MatrixXcd b = random_matrix(real, 70, 1, 1);
  LocalMatrix<double> own_a = dealt<double>(a, {32});
  LocalMatrix<double> x = dealt<double>(b, {32});
  hone::mpi::Lu lu(own_a.matrix(), {Precision::int16, false});
  for (const int calls : {0, 1, 4}) {
    int left = calls;
    hone::Options options;
    if (is_last_rank()) {
      options.progress = [&](const hone::Progress&) {
        return left-- > 0 ? true : throw std::bad_alloc();
      };
    }
    CHECK(thrown<std::bad_alloc>([&] { return lu.solve_into(x.matrix(), x.matrix(), options); }) !=
          "nothing");
  }
  const hone::Report report = lu.solve_into(x.matrix(), x.matrix());
  check_outcome(real, Method::lu, a, b, condition, {collected(x), report});
  const hone::Options cancelling{.progress = [](const hone::Progress&) { return !is_last_rank(); }};
  CHECK(solve_on_grid(real, Method::lu, a, b, cancelling).report.attempts.back().ending ==
        Ending::cancelled);
}

TEST_SUITE_END();
