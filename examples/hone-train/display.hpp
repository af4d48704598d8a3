// What hone-train prints: a table as it goes, or one JSON object at the end.
#pragma once

#include <hone/nn/mlp.hpp>
#include <optional>
#include <vector>

#include "score.hpp"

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

/// An INT8 or shared model that was written.
struct SmallFile {
  hone::nn::Storage storage;
  std::string path;
  Score test;
};

struct Result {
  /// "finished", "stopped", "interrupted" or "stuck".
  std::string status = "finished";
  /// Those that were finished in this run.
  std::vector<Epoch> epochs{};
  Score test{};
  std::optional<hone::RangeReport> range{};
  std::vector<SmallFile> small_files{};
};

struct Prediction {
  hone::Index rows;
  /// Without reading and writing.
  double seconds;
  std::optional<Score> score{};
};

/// Overwrites one line of standard error, if that is a terminal. An empty epoch clears it.
void show_progress(const hone::nn::Mlp& model, const Epoch& epoch);

/// On standard error, so that they are seen beside --json too.
void print_decisions(const DataSet& data);
void print_heading(const hone::nn::Mlp& model, const DataSet& data);
void print_epoch(const hone::nn::Mlp& model, const Epoch& epoch, const Score& test);
void print_summary(const hone::nn::Mlp& model, const Result& result);
void print_small_file(const hone::nn::Mlp& model, const SmallFile& file);
void print_json(const hone::nn::Mlp& model, const Result& result);

/// On standard error, since the predictions may be on standard output.
void print_prediction(const hone::nn::Mlp& model, const Prediction& done);
void print_json(const hone::nn::Mlp& model, const Prediction& done);
