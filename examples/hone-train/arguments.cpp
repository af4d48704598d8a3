#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <map>
#include "../files/numbers.hpp"

namespace {

using hone::Index;
namespace nn = hone::nn;

constexpr Index most = 1'000'000'000;

/// A flag that takes one of some names. The first is the default.
template <class Value>
void add_choice(CLI::App& app, const std::string& flag, Value& value, const std::string& help,
                const std::vector<std::pair<std::string, Value>>& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) {
    names.push_back(choice.first);
  }
  const std::map<std::string, Value> values(choices.begin(), choices.end());
  app.add_option_function<std::string>(
         flag, [&value, values](const std::string& name) { value = values.at(name); }, help)
      ->check(CLI::IsMember(names))
      ->default_str(names.front());
}

void declare_model(CLI::App& app, Arguments& arguments) {
  using enum hone::Precision;
  app.add_option("--layers", arguments.layers, "The widths of the hidden layers")
      ->delimiter(',')
      ->check(CLI::Range(Index{1}, most))
      ->default_str("1024,1024");
  add_choice(app, "--activation", arguments.activation, "After each hidden layer",
             {{"relu", nn::Activation::relu},
              {"gelu", nn::Activation::gelu},
              {"tanh", nn::Activation::tanh}});
  add_choice(app, "--precision", arguments.training.precision,
             "Of the products and the saved activations",
             {{"bf16", bf16},
              {"fp16", fp16},
              {"tf32", tf32},
              {"fp21", fp21},
              {"int16", int16},
              {"fp32", fp32}});
  add_choice(app, "--weights", arguments.training.weights,
             "Kept in FP32, or rounded after each update",
             {{"master", nn::Weights::master},
              {"nearest", nn::Weights::nearest},
              {"stochastic", nn::Weights::stochastic}});
  app.add_option("--loss-scale", arguments.loss_scale,
                 "auto (dynamic for fp16), none, dynamic, or a number");
  app.add_flag("--recompute", arguments.training.recompute,
               "Save fewer activations, and compute the others again");
}

void declare_optimizer(CLI::App& app, Arguments& arguments) {
  nn::Training& training = arguments.training;
  add_choice(app, "--optimizer", training.optimizer, "AdamW, or SGD with a momentum of 0.9",
             {{"adam", nn::Optimizer::adamw}, {"sgd", nn::Optimizer::sgd}});
  app.add_option("--lr", arguments.rate, "The learning rate: 0.001 for adam, 0.05 for sgd");
  app.add_option("--schedule", arguments.schedule, "How it falls, to zero at the last epoch")
      ->check(CLI::IsMember({"cosine", "linear", "constant"}))
      ->capture_default_str();
  app.add_option("--warmup", training.warmup_steps, "The updates over which it first rises");
  app.add_option("--weight-decay", training.weight_decay, "As in PyTorch");
  app.add_option("--clip", training.clip_norm, "The largest norm of a gradient");
  app.add_option("--epochs", arguments.epochs, "In all, counting any that are resumed")
      ->check(CLI::Range(Index{0}, most))
      ->capture_default_str();
  app.add_option("--batch", arguments.batch, "Samples in a batch, for each rank")
      ->check(CLI::Range(Index{1}, most))
      ->capture_default_str();
  app.add_option("--accumulate", training.accumulate, "Batches in an update")
      ->check(CLI::Range(Index{1}, most));
  app.add_option("--seed", training.seed, "Of the first weights and the shuffling");
}

}  // namespace

void declare_arguments(CLI::App& app, Arguments& arguments) {
  constexpr int most_threads = 4096;
  app.add_option("--data", arguments.data,
                 "A folder of IDX files, or a table with a row for each sample")
      ->capture_default_str();
  app.add_option("--test-data", arguments.test_data,
                 "A table to test on, instead of a fifth of the first");
  app.add_option("--label-column", arguments.label_column, "Of a table: from 1, or back from -1");
  arguments.table.declare(app);
  declare_model(app, arguments);
  declare_optimizer(app, arguments);
  app.add_option("--device", arguments.device, "Where to train")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--threads", arguments.threads,
                 "The default is OMP_NUM_THREADS, or else every core, or 1 under mpirun")
      ->check(CLI::Range(1, most_threads));
  add_choice(app, "--send-as", arguments.wire, "Under mpirun, the format in which gradients travel",
             {{"fp32", hone::Precision::fp32},
              {"bf16", hone::Precision::bf16},
              {"fp16", hone::Precision::fp16}});
  app.add_option("--save", arguments.save, "Write a checkpoint after each epoch, and when stopped");
  app.add_option("--resume", arguments.resume,
                 "Carry on from this checkpoint; repeat the other flags");
  app.add_option("--stop-after", arguments.stop_after,
                 "Stop after this many batches, as Ctrl-C would")
      ->check(CLI::Range(Index{0}, most));
  app.add_flag("--histogram", arguments.histogram,
               "Show the gradients' exponents against the format's range");
  app.add_flag("--json", arguments.json, "Print one JSON object instead of the table");
  app.footer(
      "Exit code: 0 if it trained, 1 if it got stuck or was interrupted, 2 for bad usage or a bad "
      "file.");
}

nn::Training training_for(const Arguments& arguments, Index batches_per_epoch) {
  constexpr double sgd_rate = 0.05;
  nn::Training training = arguments.training;
  training.learning_rate = arguments.rate.value_or(
      training.optimizer == nn::Optimizer::sgd ? sgd_rate : training.learning_rate);
  const Index updates = arguments.epochs * batches_per_epoch / training.accumulate;
  if (arguments.epochs > 0 && updates <= training.warmup_steps) {
    throw std::invalid_argument("these --epochs, --batch and --accumulate make only " +
                                std::to_string(updates) + " updates, and --warmup takes " +
                                std::to_string(training.warmup_steps));
  }
  if (arguments.schedule != "constant") {
    training.total_steps = updates;
    training.decay = arguments.schedule == "cosine" ? nn::Decay::cosine : nn::Decay::linear;
  }
  if (arguments.loss_scale == "none" || arguments.loss_scale == "dynamic") {
    training.loss_scaling =
        arguments.loss_scale == "none" ? nn::LossScaling::none : nn::LossScaling::dynamic;
  } else if (arguments.loss_scale != "auto") {
    training.loss_scaling = nn::LossScaling::fixed;
    if (hone::detail::parse_plain(arguments.loss_scale, training.loss_scale) != std::errc{}) {
      throw std::invalid_argument("--loss-scale must be auto, none, dynamic or a number");
    }
  }
  return training;
}
