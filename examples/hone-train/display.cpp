#include "display.hpp"

#include <unistd.h>

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <nlohmann/json.hpp>

using hone::nn::Mlp;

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

void print_heading(const Mlp& model, hone::Index train_samples, hone::Index test_samples) {
  std::cout << "widths " << hone::detail::joined(model.architecture().widths) << " in "
            << to_string(model.training().precision) << " on " << model.kernel().name
            << (model.kernel().native ? "" : " (rounded operands, not native)") << "; "
            << train_samples << " samples to train on, " << test_samples << " to test on\n"
            << "epoch     loss  test accuracy  seconds  samples/s  loss scale  skipped"
            << std::endl;
}

void print_epoch(const Mlp& model, const Epoch& epoch, const hone::nn::Evaluation& test) {
  std::printf("%5" PRId64 " %8.4f %13.2f%% %8.2f %10.0f %11g %8" PRId64 "\n", model.epochs(),
              epoch.loss(), 100 * test.accuracy, epoch.seconds, epoch.samples_per_second(),
              model.loss_scale(), model.skipped_updates());
  std::fflush(stdout);
}

void print_summary(const Mlp& model, const Result& result) {
  const auto megabytes = [](hone::Index bytes) { return static_cast<double>(bytes) / 1e6; };
  const hone::nn::Memory memory = model.memory();
  std::printf("%s after %" PRId64 " updates, with a test accuracy of %.2f%%\n",
              result.status.c_str(), model.updates(), 100 * result.test.accuracy);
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
  using Json = nlohmann::ordered_json;
  const hone::nn::Memory memory = model.memory();
  Json json = {{"status", result.status},
               {"test_accuracy", result.test.accuracy},
               {"test_loss", result.test.loss},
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
               {"workspace_bytes", memory.workspace}};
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
  std::cout << json.dump() << std::endl;
}
