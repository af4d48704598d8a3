// A program whose .cpp and .cu files both use hone. Each call must get the back end that it names.

#include <cstdio>
#include <hone/hone.hpp>
#include <string>

std::string kernel_from_cu_file(bool on_gpu);
bool gpu_available();

int main() try {
  Eigen::MatrixXf c(1, 1);
  const std::string here(
      hone::gemm<float>(1, Eigen::MatrixXf::Ones(1, 1), Eigen::MatrixXf::Ones(1, 1), 0, c).name);
  const std::string cpu = kernel_from_cu_file(false);
  const std::string gpu = kernel_from_cu_file(true);
  std::printf(".cpp: %s\n.cu, Cpu: %s\n.cu, Cuda: %s\n", here.c_str(), cpu.c_str(), gpu.c_str());
  const bool gpu_right =
      gpu_available() ? gpu == "cublas fp32" : gpu.starts_with("hone: looking for a GPU failed");
  return here.find(" fp32") != std::string::npos && cpu == here && gpu_right ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
