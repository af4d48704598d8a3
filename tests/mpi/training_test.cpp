// Data-parallel training, against one process with all the samples.

#include <filesystem>

#include "../nn/reference.hpp"
#include "harness.hpp"

namespace {

const nn::Architecture shape{{2, 40, 4}, nn::Activation::tanh};

int ranks() {
  return test_grid().rows * test_grid().cols;
}

Eigen::VectorXd flattened(const nn::Mlp& model) {
  const Parameters layers = parameters_of(model);
  Eigen::VectorXd all(layers[0].size() + layers[1].size());
  all << layers[0].reshaped(), layers[1].reshaped();
  return all;
}

bool same_on_all_ranks(const nn::Mlp& model) {
  const Eigen::VectorXd all = flattened(model);
  return same_everywhere({reinterpret_cast<const char*>(all.data()), all.size() * sizeof(double)});
}

nn::Mlp joined_model(nn::Training training, Precision wire = Precision::fp32) {
  static hone::Cpu cpu(1);
  training.seed += world_rank();
  nn::Mlp model(shape, training, cpu);
  hone::mpi::train_together(model, MPI_COMM_WORLD, wire);
  return model;
}

}  // namespace

TEST_SUITE_BEGIN("mpi-training");

TEST_CASE("ranks at batch 128 follow one process at their joint batch, and stay identical") {
  // The last batch of an epoch has one sample, and so leaves ranks without any.
  const Quadrants data(2 * 128 * ranks() + 1);
  const std::map<Precision, double> roundoffs{
      {Precision::fp32, u32}, {Precision::bf16, 0x1p-8}, {Precision::fp16, 0x1p-11}};
  for (const auto& entry : roundoffs) {
    const nn::Training training{.precision = Precision::fp32,
                                .optimizer = nn::Optimizer::sgd,
                                .learning_rate = 0.1,
                                .accumulate = entry.first == Precision::bf16 ? 2 : 1};
    hone::Cpu cpu(1);
    nn::Mlp alone(shape, training, cpu);
    nn::Mlp together = joined_model(training, entry.first);
    const Eigen::VectorXd start = flattened(alone);
    while (alone.epochs() < 4) {
      const nn::Step expected = alone.train_next(data.points, data.labels, 128 * ranks());
      const nn::Step step = together.train_next(data.points, data.labels, 128);
      CHECK((step.samples == expected.samples &&
             step.loss == doctest::Approx(expected.loss).epsilon(20 * entry.second)));
    }
    CHECK((flattened(together) - flattened(alone)).norm() <=
          10 * entry.second * (flattened(alone) - start).norm());
    CHECK(same_on_all_ranks(together));
  }
}

TEST_CASE("LAMB and the fine-tuning of shared weights follow one process too") {
  const Quadrants data(64 * ranks());
  const nn::Training training{.precision = Precision::fp32,
                              .optimizer = nn::Optimizer::lamb,
                              .learning_rate = 0.02,
                              .epsilon = 1e-3};
  hone::Cpu cpu(1);
  nn::Mlp alone(shape, training, cpu);
  nn::Mlp together = joined_model(training);
  const auto check_updates = [&] {
    constexpr int updates = 4;
    for (int batch = 0; batch < updates; ++batch) {
      alone.train_next(data.points, data.labels, 32 * ranks());
      together.train_next(data.points, data.labels, 32);
    }
    CHECK((flattened(together) - flattened(alone)).norm() <=
          10 * updates * u32 * flattened(alone).norm());
    CHECK(same_on_all_ranks(together));
  };
  check_updates();
  alone.share_weights({.bits = 2, .learning_rate = 0.01});
  together.share_weights({.bits = 2, .learning_rate = 0.01});
  check_updates();
}

TEST_CASE("an overflow or a mistake on one rank is one on all") {
  nn::Mlp model = joined_model({.precision = Precision::fp16, .loss_scale = 8}, Precision::fp16);
  const MatrixXd point = uniform(1, 2, world_rank());
  CHECK(model.train(point * (is_last_rank() ? 1e300 : 1), std::vector{1}).outcome ==
        nn::Outcome::skipped);
  CHECK_THROWS_AS(model.train(point, std::vector{is_last_rank() ? 9 : 1}), std::invalid_argument);
  CHECK_THROWS_AS(model.load("no such file"), std::runtime_error);
  CHECK(model.train(point, std::vector{1}).outcome == nn::Outcome::updated);
  CHECK((same_on_all_ranks(model) && model.loss_scale() == 4));
  if (ranks() > 1) {
    CHECK_THROWS_AS(joined_model({.learning_rate = is_last_rank() ? 0.1 : 0.2}),
                    std::invalid_argument);
  }
}

TEST_CASE("a checkpoint between the batches of an update resumes bit for bit") {
  const Quadrants data(100);
  const std::string path =
      hone::detail::concatenate("ranks-", test_grid().rows, 'x', test_grid().cols, ".safetensors");
  nn::Mlp whole = joined_model({.accumulate = 2});
  nn::Mlp resumed = joined_model({.accumulate = 2});
  for (int batch = 0; batch < 8; ++batch) {
    if (batch == 3) {
      whole.save(path);
      resumed.load(path);
    }
    whole.train_next(data.points, data.labels, 7);
    resumed.train_next(data.points, data.labels, batch < 3 ? 5 : 7);
  }
  CHECK((flattened(resumed) == flattened(whole)));
  if (ranks() > 1) {
    whole.save(path + ".later");
    CHECK_THROWS_AS(resumed.load(is_last_rank() ? path : path + ".later"), std::invalid_argument);
  }
  if (world_rank() == 0) {
    std::filesystem::remove(path);
    std::filesystem::remove(path + ".later");
  }
}

TEST_SUITE_END();
