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
  add_choice(
      app, "--optimizer", training.optimizer,
      "AdamW, SGD with a momentum of 0.9, or LAMB for large batches",
      {{"adam", nn::Optimizer::adamw}, {"sgd", nn::Optimizer::sgd}, {"lamb", nn::Optimizer::lamb}});
  app.add_option("--lr", arguments.rate,
                 "The learning rate: 0.001 for adam, 0.05 for sgd, 0.02 for lamb");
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

void declare_run(CLI::App& app, Arguments& arguments) {
  app.add_option("--data", arguments.data,
                 "A folder of IDX files, or a table with a row for each sample")
      ->capture_default_str();
  app.add_option("--test-data", arguments.test_data,
                 "A table to test on, instead of a fifth of the first");
  app.add_option("--keep", arguments.columns.keep,
                 "Columns to use although they look like IDs, or mix words with numbers")
      ->delimiter(',');
  add_choice(app, "--task", arguments.task,
             "auto is classification, and refuses labels that look continuous",
             {{"auto", Task::automatic},
              {"classification", Task::classification},
              {"regression", Task::regression}});
  declare_model(app, arguments);
  declare_optimizer(app, arguments);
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
}

void declare_sharing(CLI::App& app, Arguments& arguments) {
  constexpr int most_bits = 8;
  CLI::Option* shared =
      app.add_option("--save-shared", arguments.save_shared,
                     "At the end, cluster the weights, fine-tune, and write a small file");
  app.add_option("--share-bits", arguments.sharing.bits, "For each shared weight")
      ->check(CLI::Range(1, most_bits))
      ->capture_default_str()
      ->needs(shared);
  app.add_option("--fine-tune", arguments.fine_tuning_epochs, "The epochs after clustering")
      ->check(CLI::Range(Index{0}, most))
      ->capture_default_str()
      ->needs(shared);
}

/// Beside --model they would be ignored.
void refuse_training_flags(const CLI::App& app, const CLI::Option& model) {
  for (const CLI::Option* flag : app.get_options()) {
    if (model.count() > 0 && flag->count() > 0 && flag->get_group() == "Training") {
      throw CLI::ExcludesError("--model", flag->get_name());
    }
  }
}

}  // namespace

void declare_arguments(CLI::App& app, Arguments& arguments) {
  constexpr int most_threads = 4096;
  app.option_defaults()->group("Training");
  declare_run(app, arguments);
  declare_sharing(app, arguments);

  app.option_defaults()->group("Predicting");
  CLI::Option* model =
      app.add_option("--model", arguments.model, "A saved model, instead of training");
  CLI::Option* predict = app.add_option("--predict", arguments.predict,
                                        "A table to predict for, with or without labels")
                             ->needs(model);
  app.add_option("--out", arguments.out, "Write the CSV here, and not to standard output")
      ->needs(predict);
  app.callback([&app, model] { refuse_training_flags(app, *model); });

  app.option_defaults()->group("Both");
  app.add_option("--save-int8", arguments.save_int8,
                 "Write the model with 8-bit weights, for quick inference");
  app.add_option("--label-column", arguments.columns.label,
                 "Of a table: its name, or its number from 1 or back from -1");
  app.add_option("--ignore", arguments.columns.ignore, "Columns to leave out, by name or number")
      ->delimiter(',');
  arguments.table.declare(app);
  app.add_option("--device", arguments.device, "Where to work")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--threads", arguments.threads,
                 "The default is OMP_NUM_THREADS, or else every core, or 1 under mpirun")
      ->check(CLI::Range(1, most_threads));
  app.add_flag("--json", arguments.json, "Print one JSON object instead of the table");
  app.footer(
      "Exit code: 0 if it worked, 1 if training got stuck or was interrupted, 2 for bad usage, a "
      "bad file or a failed write.\n\n"
      "Example:\n"
      "  hone-train --data iris.csv --layers 100 --batch 32 --epochs 200 --save iris.safetensors\n"
      "  hone-train --model iris.safetensors --predict flowers.csv --out species.csv");
}

nn::Training training_for(const Arguments& arguments, Index batches_per_epoch) {
  const std::map<nn::Optimizer, double> usual_rates{
      {nn::Optimizer::adamw, 0.001}, {nn::Optimizer::sgd, 0.05}, {nn::Optimizer::lamb, 0.02}};
  nn::Training training = arguments.training;
  training.learning_rate = arguments.rate.value_or(usual_rates.at(training.optimizer));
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
