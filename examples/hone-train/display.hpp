// What hone-train prints: a table as it goes, or one JSON object at the end.
#pragma once

#include <hone/nn/mlp.hpp>
#include <optional>
#include <vector>

struct Epoch {
  /// Of training alone.
  double seconds = 0;
  hone::Index samples = 0;
  /// Summed over the samples of the batches whose loss was finite.
  double loss_sum = 0;
  hone::Index loss_samples = 0;

  void add(const hone::nn::Step& step);
  double loss() const { return loss_sum / static_cast<double>(loss_samples); }
  double samples_per_second() const { return static_cast<double>(samples) / seconds; }
};

struct Result {
  /// "finished", "stopped", "interrupted" or "stuck".
  std::string status = "finished";
  /// Those that were finished in this run.
  std::vector<Epoch> epochs{};
  hone::nn::Evaluation test{};
  std::optional<hone::RangeReport> range{};
};

/// Overwrites one line of standard error, if that is a terminal. An empty epoch clears it.
void show_progress(const hone::nn::Mlp& model, const Epoch& epoch);

void print_heading(const hone::nn::Mlp& model, hone::Index train_samples, hone::Index test_samples);
void print_epoch(const hone::nn::Mlp& model, const Epoch& epoch, const hone::nn::Evaluation& test);
void print_summary(const hone::nn::Mlp& model, const Result& result);
void print_json(const hone::nn::Mlp& model, const Result& result);
