// hone-train's flags.
#pragma once

#include <hone/nn/options.hpp>
#include <optional>
#include <string>
#include <vector>

#include "../table_flags.hpp"
#include "data_set.hpp"

struct Arguments {
  std::string data = "/usr/share/datasets/fashion-mnist";
  std::optional<std::string> test_data;
  ColumnFlags columns;
  Task task = Task::automatic;
  TableFlags table;

  std::vector<hone::Index> layers{1024, 1024};
  hone::nn::Activation activation = hone::nn::Activation::relu;
  hone::nn::Training training;
  std::optional<double> rate;
  std::string schedule = "cosine";
  std::string loss_scale = "auto";
  hone::Index epochs = 5;
  hone::Index batch = 256;
  std::optional<hone::Index> stop_after;

  std::string device = "cpu";
  int threads = 0;
  hone::Precision wire = hone::Precision::fp32;
  std::optional<std::string> save;
  std::optional<std::string> resume;
  std::optional<std::string> save_int8;
  std::optional<std::string> save_shared;
  hone::nn::Sharing sharing;
  hone::Index fine_tuning_epochs = 1;

  std::optional<std::string> model;
  std::optional<std::string> predict;
  std::optional<std::string> out;
  bool histogram = false;
  bool json = false;
};

void declare_arguments(CLI::App& app, Arguments& arguments);

/// With the rate, the schedule and the loss scaling filled in.
hone::nn::Training training_for(const Arguments& arguments, hone::Index batches_per_epoch);
