// hone-train: trains a classifier in any precision.

#include <chrono>
#include <csignal>
#include <filesystem>
#include <hone/nn.hpp>
#include <iostream>

#include "../program.hpp"
#include "arguments.hpp"
#include "data_set.hpp"
#include "display.hpp"
#include "gpu.hpp"
#include "ranks.hpp"

namespace {

using hone::Index;
using hone::detail::FileError;
using hone::nn::Mlp;

enum ExitCode { exit_trained = 0, exit_unfinished = 1 };

volatile std::sig_atomic_t interrupted = 0;

DataSet read_data(const Arguments& arguments) {
  if (!std::filesystem::exists(arguments.data)) {
    throw FileError(arguments.data, "there is no such file or folder",
                    arguments.data == Arguments().data
                        ? "; install dataset-fashion-mnist, or give --data"
                        : "");
  }
  if (!std::filesystem::is_directory(arguments.data)) {
    return read_tables(
        {arguments.data, arguments.test_data, arguments.label_column, arguments.table.options()});
  }
  if (arguments.test_data || arguments.label_column) {
    throw FileError(arguments.data,
                    "--test-data and --label-column are for tables, not IDX folders");
  }
  return read_idx_folder(arguments.data);
}

/// Finds before any training what would make saving fail, or destroy something else.
void check_save_path(const std::string& path) {
  const std::filesystem::path target = hone::detail::writable_target(path);
  std::array<char, 9> start{};
  std::ifstream in(target, std::ios::binary);
  if (in.peek() != EOF &&
      !(in.read(start.data(), start.size()) && start[7] == 0 && start[8] == '{')) {
    throw FileError(path, "--save would overwrite a file that is no checkpoint");
  }
}

class Run {
 public:
  Run(const Arguments& arguments, const DataSet& data, const Ranks& ranks, Mlp& model)
      : arguments_(arguments), data_(data), ranks_(ranks), model_(model) {}

  Result train() {
    while (model_.epochs() < arguments_.epochs && result_.status == "finished") {
      train_epoch();
    }
    save();
    result_.test = model_.evaluate(data_.test.inputs, data_.test.labels);
    if (arguments_.histogram) {
      const Index count = std::min(arguments_.batch, data_.train.inputs.rows());
      result_.range = model_.gradient_range(data_.train.inputs.topRows(count),
                                            std::span(data_.train.labels).first(count));
    }
    return result_;
  }

 private:
  void train_epoch() {
    const Index number = model_.epochs();
    const auto start = std::chrono::steady_clock::now();
    Epoch epoch;
    while (model_.epochs() == number && result_.status == "finished") {
      const bool stop_now = ranks_.any(interrupted != 0);
      if (stop_now || batches_++ == arguments_.stop_after) {
        result_.status = stop_now ? "interrupted" : "stopped";
        break;
      }
      const hone::nn::Step step =
          model_.train_next(data_.train.inputs, data_.train.labels, arguments_.batch);
      result_.status = step.outcome == hone::nn::Outcome::stuck ? "stuck" : result_.status;
      epoch.add(step);
      epoch.seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      show_progress(model_, epoch);
    }
    show_progress(model_, {});
    if (model_.epochs() > number) {
      result_.epochs.push_back(epoch);
      save();
      if (!arguments_.json && ranks_.is_first()) {
        print_epoch(model_, epoch, model_.evaluate(data_.test.inputs, data_.test.labels));
      }
    }
  }

  /// A run that is stuck must not replace the last good checkpoint.
  void save() const {
    const auto list = [](const std::vector<double>& values) {
      std::string text;
      for (const double value : values) {
        text += (text.empty() ? "" : ",") + hone::detail::exact_text(value);
      }
      return text;
    };
    if (arguments_.save && result_.status != "stuck") {
      model_.save(*arguments_.save, {{"classes", list(data_.classes)},
                                     {"input_offsets", list(data_.offsets)},
                                     {"input_gains", list(data_.gains)}});
    }
  }

  const Arguments& arguments_;
  const DataSet& data_;
  const Ranks& ranks_;
  Mlp& model_;
  Index batches_ = 0;
  Result result_;
};

ExitCode run(const Arguments& arguments) {
  const Ranks ranks;
  if (arguments.save && ranks.is_first()) {
    check_save_path(*arguments.save);
  }
  const DataSet data = read_data(arguments);
  hone::nn::Architecture architecture{arguments.layers, arguments.activation};
  architecture.widths.insert(architecture.widths.begin(), data.train.inputs.cols());
  architecture.widths.push_back(std::ssize(data.classes));
  const hone::nn::Training training = training_for(
      arguments, hone::detail::ceil_div(data.train.inputs.rows(), arguments.batch * ranks.count()));
  const bool shares_cores = ranks.count() > 1 && std::getenv("OMP_NUM_THREADS") == nullptr;
  hone::Cpu cpu(arguments.threads == 0 && shares_cores ? 1 : arguments.threads);
  Mlp model = arguments.device == "cuda" ? model_on_gpu(architecture, training)
                                         : Mlp(architecture, training, cpu);
  ranks.join(model, arguments.wire);
  if (arguments.resume) {
    model.load(*arguments.resume);
  }
  if (!arguments.json && ranks.is_first()) {
    print_heading(model, data.train.inputs.rows(), data.test.inputs.rows());
  }
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int /*signal*/) { interrupted = 1; });
  }
  const Result result = Run(arguments, data, ranks, model).train();
  if (ranks.is_first()) {
    arguments.json ? print_json(model, result) : print_summary(model, result);
  }
  if (result.status == "stuck" && ranks.is_first()) {
    std::cerr << "hone-train: the gradients are not finite at any loss scale tried; lower --lr, or "
                 "use another --precision or --loss-scale\n";
  }
  return result.status == "stuck" || result.status == "interrupted" ? exit_unfinished
                                                                    : exit_trained;
}

}  // namespace

int main(int argc, char** argv) {
  return run_program("hone-train", "Trains a multilayer perceptron in mixed precision.", argc, argv,
                     declare_arguments, run);
}
