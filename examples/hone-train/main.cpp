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

/// What a checkpoint says of the data, which a resumed run must share.
std::map<std::string, std::string> notes_for(const DataSet& data, Index joint_batch) {
  const auto list = [](const std::vector<double>& values) {
    std::string text;
    for (const double value : values) {
      text += (text.empty() ? "" : ",") + hone::detail::exact_text(value);
    }
    return text;
  };
  return {{"batch", std::to_string(joint_batch)},
          {"classes", list(data.classes)},
          {"input_offsets", list(data.offsets)},
          {"input_gains", list(data.gains)}};
}

class Run {
 public:
  Run(const Arguments& arguments, const DataSet& data, const Ranks& ranks, Mlp& model)
      : arguments_(arguments),
        data_(data),
        ranks_(ranks),
        model_(model),
        notes_(notes_for(data, arguments.batch * ranks.count())) {}

  void resume(const std::string& path) {
    for (const auto& [key, value] : model_.load(path)) {
      if (notes_.contains(key) && notes_.at(key) != value) {
        throw FileError(path, "it was saved with ", key, ' ', hone::detail::excerpt(value),
                        ", but this run has ", hone::detail::excerpt(notes_.at(key)));
      }
    }
  }

  Result train() {
    if (model_.epochs() >= arguments_.epochs) {
      test_and_save();
    }
    while (model_.epochs() < arguments_.epochs && result_.status == "finished") {
      train_epoch();
    }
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
    while (model_.epochs() == number && goes_on()) {
      const hone::nn::Step step =
          model_.train_next(data_.train.inputs, data_.train.labels, arguments_.batch);
      ++batches_;
      outcome_ = step.outcome;
      epoch.add(step);
      epoch.seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      show_progress(model_, epoch);
    }
    show_progress(model_, {});
    test_and_save();
    if (model_.epochs() > number) {
      result_.epochs.push_back(epoch);
      if (!arguments_.json && ranks_.is_first()) {
        print_epoch(model_, epoch, result_.test);
      }
    }
  }

  /// Ranks finish their update first, since saving inside one would change its rounding.
  bool goes_on() {
    if (outcome_ == hone::nn::Outcome::stuck) {
      result_.status = "stuck";
    } else if (ranks_.count() > 1 && outcome_ == hone::nn::Outcome::accumulated) {
      return true;
    } else if (ranks_.any(interrupted != 0)) {
      result_.status = "interrupted";
    } else if (arguments_.stop_after && batches_ >= *arguments_.stop_after) {
      result_.status = "stopped";
    }
    return result_.status == "finished";
  }

  /// A run that has diverged must not replace the last good checkpoint.
  void test_and_save() {
    result_.test = model_.evaluate(data_.test.inputs, data_.test.labels);
    if (outcome_ == hone::nn::Outcome::stuck || ranks_.any(!std::isfinite(result_.test.loss))) {
      result_.status = "stuck";
    } else if (arguments_.save) {
      model_.save(*arguments_.save, notes_);
    }
  }

  const Arguments& arguments_;
  const DataSet& data_;
  const Ranks& ranks_;
  Mlp& model_;
  std::map<std::string, std::string> notes_;
  Index batches_ = 0;
  hone::nn::Outcome outcome_ = hone::nn::Outcome::updated;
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
  Run job(arguments, data, ranks, model);
  if (arguments.resume) {
    job.resume(*arguments.resume);
  }
  if (!arguments.json && ranks.is_first()) {
    print_heading(model, data.train.inputs.rows(), data.test.inputs.rows());
  }
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int /*signal*/) { interrupted = 1; });
  }
  const Result result = job.train();
  if (ranks.is_first()) {
    arguments.json ? print_json(model, result) : print_summary(model, result);
  }
  if (result.status == "stuck" && ranks.is_first()) {
    std::cerr << "hone-train: the loss or its gradients are no longer finite; lower --lr, or "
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
