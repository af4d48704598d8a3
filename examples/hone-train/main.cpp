// hone-train: trains a network on a table in any precision, and predicts with it.

#include <csignal>
#include <filesystem>
#include <hone/nn.hpp>
#include <iostream>

#include "../program.hpp"
#include "gpu.hpp"
#include "outputs.hpp"
#include "predict.hpp"
#include "run.hpp"

namespace {

using hone::Index;
using hone::detail::FileError;
using hone::nn::Mlp;

enum ExitCode { exit_done = 0, exit_unfinished = 1 };

DataSet read_data(const Arguments& arguments) {
  if (!std::filesystem::exists(arguments.data)) {
    throw FileError(arguments.data, "there is no such file or folder",
                    arguments.data == Arguments().data
                        ? "; install dataset-fashion-mnist, or give --data"
                        : "");
  }
  if (!std::filesystem::is_directory(arguments.data)) {
    return read_tables({arguments.data, arguments.test_data, arguments.columns, arguments.task,
                        arguments.table.options()});
  }
  const auto& [label, ignore, keep] = arguments.columns;
  if (arguments.test_data || label || !ignore.empty() || !keep.empty() ||
      arguments.task == Task::regression) {
    throw FileError(
        arguments.data,
        "--test-data, flags for columns and regression are for tables, not IDX folders");
  }
  return read_idx_folder(arguments.data);
}

Index batches_per_epoch(const Arguments& arguments, const DataSet& data, const Ranks& ranks) {
  return hone::detail::ceil_div(data.train.inputs.rows(), arguments.batch * ranks.count());
}

Mlp make_model(const Arguments& arguments, const DataSet& data, const Ranks& ranks,
               hone::Cpu& cpu) {
  const Index classes = std::ssize(data.schema.class_names);
  hone::nn::Architecture architecture{
      arguments.layers, arguments.activation,
      classes > 0 ? hone::nn::Loss::cross_entropy : hone::nn::Loss::mean_squared_error};
  architecture.widths.insert(architecture.widths.begin(), data.train.inputs.cols());
  architecture.widths.push_back(std::max<Index>(classes, 1));
  const hone::nn::Training training =
      training_for(arguments, batches_per_epoch(arguments, data, ranks));
  if (arguments.save_shared) {
    hone::detail::validate(arguments.sharing, training);
  }
  Mlp model = arguments.device == "cuda" ? model_on_gpu(architecture, training)
                                         : Mlp(architecture, training, cpu);
  model.set_schema(data.schema);
  ranks.join(model, arguments.wire);
  return model;
}

void copy_weights(const Mlp& from, Mlp& to) {
  for (Index l = 0; l + 1 < std::ssize(from.architecture().widths); ++l) {
    to.set_layer(l, from.layer(l));
  }
}

void report(const Arguments& arguments, const Mlp& model, const Result& result) {
  constexpr Index few_updates = 100;
  if (arguments.json) {
    print_json(model, result);
  } else {
    print_summary(model, result);
    for (const SmallFile& file : result.small_files) {
      print_small_file(model, file);
    }
  }
  if (result.status == "stuck") {
    std::cerr << "hone-train: the loss or its gradients are no longer finite; lower --lr, or "
                 "use another --precision or --loss-scale\n";
  } else if (result.status == "finished" && !result.epochs.empty() &&
             model.updates() < few_updates) {
    std::cerr << "hone-train: " << model.updates() << " updates are few; a small table wants more, "
              << "as with --layers 100 --batch 32 --epochs 200\n";
  }
}

ExitCode train(const Arguments& arguments, const Ranks& ranks) {
  const DataSet data = read_data(arguments);
  if (ranks.is_first()) {
    print_decisions(data);
  }
  const bool shares_cores = ranks.count() > 1 && std::getenv("OMP_NUM_THREADS") == nullptr;
  hone::Cpu cpu(arguments.threads == 0 && shares_cores ? 1 : arguments.threads);
  Mlp model = make_model(arguments, data, ranks, cpu);
  Run job(arguments, data, ranks, model);
  if (arguments.resume) {
    job.resume(*arguments.resume);
  }
  if (!arguments.json && ranks.is_first()) {
    print_heading(model, data);
  }
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int /*signal*/) { interrupted = 1; });
  }
  Result result = job.train();
  if (result.status == "finished" && arguments.save_int8 && ranks.is_first()) {
    result.small_files.push_back(job.save_int8(*arguments.save_int8, cpu));
  }
  if (result.status == "finished" && arguments.save_shared) {
    Mlp copy = make_model(arguments, data, ranks, cpu);
    copy_weights(model, copy);
    if (const auto file = job.save_shared(*arguments.save_shared, copy)) {
      result.small_files.push_back(*file);
    }
    result.status = job.status();
  }
  if (ranks.is_first()) {
    report(arguments, model, result);
  }
  return result.status == "stuck" || result.status == "interrupted" ? exit_unfinished : exit_done;
}

ExitCode run(const Arguments& arguments) {
  const Ranks ranks;
  if (ranks.is_first()) {
    check_outputs(arguments);
  }
  if (!arguments.model) {
    return train(arguments, ranks);
  }
  if (ranks.is_first()) {
    use_model(arguments);
  }
  return exit_done;
}

}  // namespace

int main(int argc, char** argv) {
  return run_program("hone-train",
                     "Trains a multilayer perceptron in mixed precision, and predicts with it.",
                     argc, argv, declare_arguments, run);
}
