// What only the CPU has, on every instruction set: packed weights, and INT8 inference.

#include "../library.hpp"
#include "folder.hpp"
#include "reference.hpp"

namespace {

/// Whole numbers with the given two as the extremes of every row, so that rounding changes nothing.
MatrixXd spanning(Index rows, Index cols, double least, double most, int seed) {
  MatrixXd values = (least + (most - least) * (uniform(rows, cols, seed).array() + 1) / 2).round();
  values.col(0).setConstant(least);
  values.col(cols - 1).setConstant(most);
  return values;
}

nn::Mlp int8_of(const MatrixXd& w, hone::Cpu& cpu) {
  nn::Mlp model({{w.cols(), w.rows()}}, {}, cpu);
  model.set_layer(0, {w.cast<float>(), Eigen::VectorXf::Ones(w.rows())});
  return model.to_int8(cpu);
}

}  // namespace

TEST_SUITE_BEGIN("gemm");

TEST_CASE("INT8 products of integers are exact") {
  for (const std::string& set : instruction_sets()) {
    hone::Cpu cpu = cpu_with(set);
    for (const auto& [samples, outputs, inputs] :
         {std::array{1, 1, 2}, {33, 65, 7}, {70, 13, 129}, {5, 32, 512}}) {
      const MatrixXd w = spanning(outputs, inputs, -127, 127, 1);
      const MatrixXd x = spanning(samples, inputs, -27, 100, 2);
      nn::Mlp model = int8_of(w, cpu);
      INFO(model.kernel().name, " with widths ", w.cols(), " and ", w.rows());
      CHECK((model.predict(x).array() == x.lazyProduct(w.transpose()).array() + 1).all());
    }
  }
}

TEST_CASE("the largest INT8 sums neither saturate nor overflow") {
  constexpr Index inputs = 140000;
  for (const std::string& set : instruction_sets()) {
    hone::Cpu cpu = cpu_with(set);
    nn::Mlp model = int8_of(MatrixXd::Constant(1, inputs, -127), cpu);
    CHECK(model.predict(MatrixXd::Constant(1, inputs, 127))(0) ==
          doctest::Approx(1 - 127.0 * 127 * inputs).epsilon(4 * u32));
  }
}

TEST_CASE("INT8 errors are within half a step of each operand, at any scale") {
  hone::Cpu cpu;
  const Eigen::Vector3d sizes(1e-6, 1, 1e6);
  const MatrixXd w = sizes.asDiagonal() * uniform(3, 50, 1);
  MatrixXd x = sizes.asDiagonal() * uniform(3, 50, 2);
  nn::Mlp model = int8_of(w, cpu);
  const Eigen::ArrayXXd error = model.predict(x).array() - x.lazyProduct(w.transpose()).array() - 1;
  // The steps are at most 1/127 for w and 2/127 for x, in units of their sizes.
  CHECK((error.abs() <= 50 * 1.51 / 127 * (sizes * sizes.transpose()).array() + 2 * u32).all());
  x(0, 7) = nan64;
  x(1, 49) = hone::detail::infinity;
  CHECK((model.classify(x)[0].empty() && model.classify(x)[1].empty() &&
         !model.classify(x)[2].empty()));
}

TEST_CASE_FIXTURE(Folder, "an INT8 model follows its original, only predicts, and is saved whole") {
  const MatrixXd x = uniform(300, 9, 1);
  for (const auto activation : {nn::Activation::relu, nn::Activation::gelu, nn::Activation::tanh}) {
    nn::Mlp model({{9, 40, 17, 33, 3}, activation}, {.precision = Precision::fp32});
    nn::Mlp small = model.to_int8();
    // Four layers, each with operands that are rounded to about 2⁻⁷.
    CHECK((small.predict(x) - model.predict(x)).norm() <= 4 * 0x1p-7 * model.predict(x).norm());
    CHECK_THROWS_AS(small.train(x, std::vector<int>(300)), std::invalid_argument);
    small.save(file);
    CHECK((nn::Mlp::open(file).predict(x) == small.predict(x)));
  }
  const std::string golden = stored_file("version_2_int8.safetensors");
  CHECK(nn::Mlp::open(golden).classify(MatrixXd{{975, 1025}}).at(0) == "3");
}

TEST_CASE("weights that an update packed are those that are packed afresh, and are right") {
  const nn::Architecture shape{{531, 515, 3}, nn::Activation::tanh, nn::Loss::mean_squared_error};
  const MatrixXd x = uniform(3, 531, 1);
  const MatrixXd targets = uniform(3, 3, 2);
  for (const std::string& set : instruction_sets()) {
    hone::Cpu cpu = cpu_with(set);
    for (const Precision precision : {Precision::int16, Precision::bf16, Precision::fp32}) {
      INFO(precision, " on ", set);
      nn::Mlp updated(shape, {.precision = precision}, cpu);
      updated.train(x, targets);
      nn::Mlp fresh(shape, {.precision = precision}, cpu);
      fresh.set_layer(0, updated.layer(0));
      fresh.set_layer(1, updated.layer(1));
      const MatrixXd exact = outputs_of(parameters_of(fresh), shape.activation, x);
      CHECK((updated.predict(x) - exact).norm() <=
            (10 * hone::detail::traits_of(precision).roundoff + 100 * u32) * exact.norm());
      CHECK(updated.train(x, targets).loss == fresh.train(x, targets).loss);
      CHECK((updated.gradient(0).weight == fresh.gradient(0).weight));
    }
  }
}

TEST_SUITE_END();
