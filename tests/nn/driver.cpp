// Networks on the back end that the header HONE_TEST_BACKEND describes in a `TestBackend`.

#include "reference.hpp"

#include HONE_TEST_BACKEND

nn::Mlp make_model(const nn::Architecture& architecture, const nn::Training& training) {
  static TestBackend::Type backend;
  return {architecture, training, backend};
}

nn::Mlp open_model(const std::string& path) {
  static TestBackend::Type backend;
  return nn::Mlp::open(path, backend);
}

std::vector<Precision> training_precisions() {
  std::vector precisions{Precision::fp32, Precision::tf32, Precision::bf16, Precision::fp16,
                         Precision::fp21};
  if (TestBackend::fast == Precision::int16) {
    precisions.push_back(Precision::int16);
  }
  return precisions;
}
