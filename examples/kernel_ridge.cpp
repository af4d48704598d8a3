// Kernel ridge regression on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017): a Cholesky solve with
// ten right-hand sides, one for each class.
//
// Usage: kernel_ridge [FOLDER]. The default is where Debian's dataset-fashion-mnist puts its files.

#include <filesystem>
#include <hone/hone.hpp>
#include <iostream>
#include <string>

#include "image_kernel.hpp"

namespace {

constexpr Eigen::Index test_images = 4000;
/// A linear model gets about 0.80 from this many images.
constexpr double least_accuracy = 0.84;
constexpr int exit_no_data = 77;

double accuracy(const Eigen::MatrixXd& kernel, const Eigen::MatrixXd& weights,
                const Eigen::MatrixXd& labels) {
  Eigen::MatrixXd scores(kernel.rows(), image_classes);
  hone::gemm<double>(1, kernel, weights, 0, scores);
  double right = 0;
  for (Eigen::Index i = 0; i < scores.rows(); ++i) {
    Eigen::Index best = 0;
    scores.row(i).maxCoeff(&best);
    right += static_cast<double>(best) == labels(i) ? 1 : 0;
  }
  return right / static_cast<double>(scores.rows());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string folder = argc > 1 ? argv[1] : fashion_mnist_folder;
  if (!std::filesystem::is_directory(folder)) {
    std::cerr << folder << " is missing. Install dataset-fashion-mnist, or name a folder.\n";
    return exit_no_data;
  }
  const RidgeSystem system(folder);
  const auto [weights, report] = hone::solve_spd(system.kernel, system.targets);

  const Eigen::MatrixXd unseen = read_items(folder + "/t10k-images-idx3-ubyte.gz", test_images);
  const double share = accuracy(gaussian_kernel(unseen, system.images), weights,
                                read_items(folder + "/t10k-labels-idx1-ubyte.gz", test_images));
  std::cout << report << '\n'
            << 100 * share << "% of " << test_images << " unseen images are classified right.\n";
  return report.ok() && share >= least_accuracy ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
