// hone under a container's or a shell's limits.

#if defined(__linux__) && defined(_OPENMP)

#include <sys/resource.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "library.hpp"
#include "nn/folder.hpp"
#include "support.hpp"

namespace {

/// Whether a process under confine() solves when asked for eight threads. This one has none
/// yet, so its child may have some.
bool solves_after(void (*confine)()) {
  const pid_t child = fork();
  if (child == 0) {
    const MatrixXd a = well_conditioned(300, 1);
    confine();
    hone::Cpu cpu(8);
    _exit(cpu.threads() == 8 && hone::solve(a, a.col(0), {}, cpu).report.ok() ? 0 : 2);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

std::string mock_root(const Folder& folder, const std::map<std::string, std::string>& files) {
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = folder.path / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }
  return folder.path;
}

}  // namespace

TEST_SUITE_BEGIN("limits");

TEST_CASE(
    "with no room for a thread's stack, or for another process, a solve takes fewer threads") {
  CHECK(solves_after([] {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + (6 << 20);
    const rlimit limit{bytes, bytes};
    setrlimit(RLIMIT_AS, &limit);
  }));
  CHECK(solves_after([] {
    // The limit does not bind root.
    constexpr uid_t nobody = 65534;
    const rlimit limit{3, 3};
    setrlimit(RLIMIT_NPROC, &limit);
    [[maybe_unused]] const int refused = getuid() == 0 ? setuid(nobody) : 0;
  }));
}

TEST_CASE("a quota is that of the process's own group, or of one above it") {
  using hone::detail::memory_quota;
  using hone::detail::processor_quota;
  const Folder first;
  std::string root = mock_root(
      first, {{"proc/self/cgroup", "4:memory:/job/step\n2:cpu,cpuacct:/job\n1:cpuset:/other\n"},
              {"sys/fs/cgroup/memory/job/step/memory.limit_in_bytes", "4096\n"},
              {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
              {"sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "150000\n"},
              {"sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n"}});
  CHECK((processor_quota(root) == 1.5 && memory_quota(root) == 4096));
  root = mock_root(first, {{"proc/self/cgroup", "0::/pod/box\n"},
                           {"sys/fs/cgroup/pod/cpu.max", "200000 100000\n"},
                           {"sys/fs/cgroup/pod/box/cpu.max", "max 100000\n"},
                           {"sys/fs/cgroup/pod/box/memory.max", "max\n"}});
  CHECK((processor_quota(root) == 2 && std::isinf(memory_quota(root))));
  CHECK(std::isinf(processor_quota(root + "missing")));
}

TEST_CASE("the default number of threads obeys a quota, and one that the user has set stands") {
  unsetenv("OMP_NUM_THREADS");
  omp_set_num_threads(omp_get_num_procs());
  CHECK(hone::detail::threads_within(0.5) == 1);
  omp_set_num_threads(omp_get_num_procs() + 1);
  CHECK(hone::detail::threads_within(0.5) == omp_get_num_procs() + 1);
}

TEST_SUITE_END();

#endif
