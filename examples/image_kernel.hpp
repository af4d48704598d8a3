// The system of kernel ridge regression on images in MNIST's format.
#pragma once

#include <hone/hone.hpp>
#include <string>
#include "files/idx.hpp"

#include "files/input_file.hpp"

/// Where Debian's dataset-fashion-mnist puts its files.
inline constexpr const char* fashion_mnist_folder = "/usr/share/datasets/fashion-mnist";
inline constexpr Eigen::Index image_classes = 10;

/// The first items of the file, one in each column.
inline Eigen::MatrixXd read_items(const std::string& path, Eigen::Index count) {
  InputFile in(path);
  const FileMatrix items = hone::detail::read_idx(in, path, largest_matrix_bytes());
  if (items.cols < count) {
    throw FileError(path, "it has ", items.cols, " items, but ", count, " are needed");
  }
  return Eigen::Map<const Eigen::MatrixXd>(items.values.data(), items.rows, count);
}

/// exp(−decay · ‖xᵢ − yⱼ‖²), for pixels from 0 to 255.
inline Eigen::MatrixXd gaussian_kernel(const Eigen::MatrixXd& x, const Eigen::MatrixXd& y) {
  constexpr double decay = 0.02 / (255.0 * 255.0);
  Eigen::MatrixXd k(x.cols(), y.cols());
  hone::gemm<double>(-2, x.transpose(), y, 0, k);
  k.colwise() += Eigen::VectorXd(x.colwise().squaredNorm());
  k.rowwise() += Eigen::RowVectorXd(y.colwise().squaredNorm());
  k = (-decay * k.array()).exp();
  return k;
}

struct RidgeSystem {
  explicit RidgeSystem(const std::string& folder) {
    constexpr Eigen::Index count = 8000;
    constexpr double ridge = 0.1;
    images = read_items(folder + "/train-images-idx3-ubyte.gz", count);
    const Eigen::MatrixXd labels = read_items(folder + "/train-labels-idx1-ubyte.gz", count);
    targets =
        Eigen::MatrixXd::NullaryExpr(count, image_classes, [&](Eigen::Index i, Eigen::Index j) {
          return labels(i) == static_cast<double>(j) ? 1.0 : 0.0;
        });
    kernel = gaussian_kernel(images, images);
    kernel.diagonal().array() += ridge;
  }

  Eigen::MatrixXd images;
  Eigen::MatrixXd kernel;
  /// A column for each class.
  Eigen::MatrixXd targets;
};
