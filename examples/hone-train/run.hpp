// One run of training: its epochs, its tests and its files.
#pragma once

#include <chrono>
#include <csignal>
#include <hone/nn.hpp>
#include <map>
#include <optional>
#include <string>

#include "arguments.hpp"
#include "display.hpp"
#include "ranks.hpp"

inline volatile std::sig_atomic_t interrupted = 0;

class Run {
 public:
  Run(const Arguments& arguments, const DataSet& data, const Ranks& ranks, hone::nn::Mlp& model)
      : arguments_(arguments), data_(data), ranks_(ranks), model_(model), notes_(data.notes) {
    notes_["batch"] = std::to_string(arguments.batch * ranks.count());
  }

  void resume(const std::string& path) {
    for (const auto& [key, value] : model_.load(path)) {
      if (key == "batch" && notes_.at(key) != value) {
        throw hone::detail::FileError(path, "it was saved with ", key, ' ',
                                      hone::detail::excerpt(value), ", but this run has ",
                                      hone::detail::excerpt(notes_.at(key)));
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
      const hone::Index count = std::min(arguments_.batch, data_.train.inputs.rows());
      result_.range = model_.gradient_range(data_.train.inputs.topRows(count),
                                            std::span(data_.train.targets).first(count));
    }
    return result_;
  }

  SmallFile save_int8(const std::string& path, hone::Cpu& cpu) const {
    hone::nn::Mlp small = model_.to_int8(cpu);
    small.save(path, notes_);
    return {small.storage(), path, score_of(small, data_.test)};
  }

  /// Trains `copy`, which starts with the model's weights. Returns nothing if that was cut short.
  std::optional<SmallFile> save_shared(const std::string& path, hone::nn::Mlp& copy) {
    const hone::Index joint_batch = arguments_.batch * ranks_.count();
    const hone::Index batches = hone::detail::ceil_div(data_.train.inputs.rows(), joint_batch);
    hone::nn::Sharing sharing = arguments_.sharing;
    sharing.learning_rate = model_.training().learning_rate * fine_tuning_share;
    sharing.total_steps = arguments_.fine_tuning_epochs * batches / model_.training().accumulate;
    copy.share_weights(sharing);
    while (copy.epochs() < arguments_.fine_tuning_epochs && goes_on()) {
      outcome_ = copy.train_next(data_.train.inputs, data_.train.targets, arguments_.batch).outcome;
    }
    const Score test = score_of(copy, data_.test);
    if (ranks_.any(!std::isfinite(test.loss))) {
      result_.status = "stuck";
    }
    if (result_.status != "finished") {
      return std::nullopt;
    }
    copy.save(path, notes_);
    return SmallFile{copy.storage(), path, test};
  }

  const std::string& status() const { return result_.status; }

 private:
  /// Of the run's own learning rate.
  static constexpr double fine_tuning_share = 0.1;

  void train_epoch() {
    const hone::Index number = model_.epochs();
    const auto start = std::chrono::steady_clock::now();
    Epoch epoch;
    while (model_.epochs() == number && goes_on()) {
      const hone::nn::Step step =
          model_.train_next(data_.train.inputs, data_.train.targets, arguments_.batch);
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
    result_.test = score_of(model_, data_.test);
    if (outcome_ == hone::nn::Outcome::stuck || ranks_.any(!std::isfinite(result_.test.loss))) {
      result_.status = "stuck";
    } else if (arguments_.save) {
      model_.save(*arguments_.save, notes_);
    }
  }

  const Arguments& arguments_;
  const DataSet& data_;
  const Ranks& ranks_;
  hone::nn::Mlp& model_;
  std::map<std::string, std::string> notes_;
  hone::Index batches_ = 0;
  hone::nn::Outcome outcome_ = hone::nn::Outcome::updated;
  Result result_;
};
