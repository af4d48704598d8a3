#include "display.hpp"

#include <unistd.h>

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "../program.hpp"

using hone::nn::Mlp;

namespace {

using Json = nlohmann::ordered_json;

std::string in_words(const Mlp& model, const Score& score) {
  using hone::detail::concatenate;
  constexpr int digits = 4;
  if (is_regression(model)) {
    return concatenate("RMSE of ", std::setprecision(digits), score.rmse, " and R² of ", score.r2);
  }
  return concatenate("accuracy of ", std::fixed, std::setprecision(2), 100 * score.accuracy, '%');
}

void add_score(Json& json, const std::string& prefix, const Mlp& model, const Score& score) {
  if (is_regression(model)) {
    json[prefix + "rmse"] = score.rmse;
    json[prefix + "r2"] = score.r2;
  } else {
    json[prefix + "accuracy"] = score.accuracy;
  }
}

}  // namespace

void Epoch::add(const hone::nn::Step& step) {
  samples += step.samples;
  if (std::isfinite(step.loss)) {
    loss_sum += step.loss * static_cast<double>(step.samples);
    loss_samples += step.samples;
  }
}

void show_progress(const Mlp& model, const Epoch& epoch) {
  if (isatty(STDERR_FILENO) == 0) {
    return;
  }
  std::fputs("\r\033[K", stderr);
  if (epoch.samples > 0) {
    std::fprintf(stderr, "%" PRId64 " samples, %.0f a second, loss %.4f, scale %g", epoch.samples,
                 epoch.samples_per_second(), epoch.loss(), model.loss_scale());
  }
}

void print_decisions(const DataSet& data) {
  for (const std::string& line : data.decisions) {
    std::cerr << line << '\n';
  }
}

void print_heading(const Mlp& model, const DataSet& data) {
  std::cout << "widths " << hone::detail::joined(model.architecture().widths) << " in "
            << to_string(model.training().precision) << " on " << model.kernel().name
            << (model.kernel().native ? "" : " (rounded operands, not native)") << "; "
            << data.train.inputs.rows() << " samples to train on, " << data.test.inputs.rows()
            << " to test on";
  std::cout << "\nepoch     loss  " << (is_regression(model) ? "    test RMSE" : "test accuracy")
            << "  seconds  samples/s  loss scale  skipped\n";
  flush_output();
}

void print_epoch(const Mlp& model, const Epoch& epoch, const Score& test) {
  std::printf("%5" PRId64 " %8.4f ", model.epochs(), epoch.loss());
  is_regression(model) ? std::printf("%14.5g", test.rmse)
                       : std::printf("%13.2f%%", 100 * test.accuracy);
  std::printf(" %8.2f %10.0f %11g %8" PRId64 "\n", epoch.seconds, epoch.samples_per_second(),
              model.loss_scale(), model.skipped_updates());
  flush_output();
}

void print_small_file(const Mlp& model, const SmallFile& file) {
  std::cout << file.path << " has " << to_string(file.storage) << " weights in "
            << std::filesystem::file_size(file.path) << " bytes, with a test "
            << in_words(model, file.test) << '\n';
}

void print_prediction(const Mlp& model, const Prediction& done) {
  std::cerr << "predicted " << done.rows << " rows on " << model.kernel().name
            << (done.score ? ", with an " + in_words(model, *done.score) : "") << '\n';
}

void print_json(const Mlp& model, const Prediction& done) {
  Json json = {{"rows", done.rows}, {"seconds", done.seconds}, {"kernel", model.kernel().name}};
  if (done.score) {
    add_score(json, "", model, *done.score);
  }
  std::cout << json.dump() << '\n';
}

void print_summary(const Mlp& model, const Result& result) {
  const auto megabytes = [](hone::Index bytes) { return static_cast<double>(bytes) / 1e6; };
  const hone::nn::Memory memory = model.memory();
  std::printf("%s after %" PRId64 " updates, with a test %s\n", result.status.c_str(),
              model.updates(), in_words(model, result.test).c_str());
  std::printf("memory: %.3g MB of parameters, %.3g MB of saved activations, %.3g MB of workspace\n",
              megabytes(memory.parameters), megabytes(memory.saved_activations),
              megabytes(memory.workspace));
  if (result.range) {
    std::cout << "activation gradients at scale " << model.loss_scale()
              << ", where normal numbers go from 2^" << result.range->min_exponent << " to 2^"
              << result.range->max_exponent << ":\n"
              << *result.range;
  }
}

void print_json(const Mlp& model, const Result& result) {
  const hone::nn::Memory memory = model.memory();
  Json json = {{"status", result.status}};
  add_score(json, "test_", model, result.test);
  json.update({{"test_loss", result.test.loss},
               {"epoch_seconds", Json::array()},
               {"train_loss", Json::array()},
               {"samples_per_second", Json::array()},
               {"epochs", model.epochs()},
               {"updates", model.updates()},
               {"skipped_steps", model.skipped_updates()},
               {"loss_scale", model.loss_scale()},
               {"precision", to_string(model.training().precision)},
               {"kernel", model.kernel().name},
               {"widths", model.architecture().widths},
               {"parameter_bytes", memory.parameters},
               {"saved_activation_bytes", memory.saved_activations},
               {"workspace_bytes", memory.workspace}});
  for (const Epoch& epoch : result.epochs) {
    json["epoch_seconds"].push_back(epoch.seconds);
    json["train_loss"].push_back(epoch.loss());
    json["samples_per_second"].push_back(epoch.samples_per_second());
  }
  if (result.range) {
    json["histogram"] = {{"min_exponent", result.range->min_exponent},
                         {"max_exponent", result.range->max_exponent},
                         {"vanish", result.range->vanish},
                         {"overflow", result.range->overflow},
                         {"counts", Json::object()}};
    for (const auto& bin : result.range->histogram) {
      json["histogram"]["counts"][std::to_string(bin.exponent)] = bin.count;
    }
  }
  for (const SmallFile& file : result.small_files) {
    Json& entry = json[std::string(to_string(file.storage))];
    entry["bytes"] = std::filesystem::file_size(file.path);
    add_score(entry, "test_", model, file.test);
  }
  std::cout << json.dump() << '\n';
}
