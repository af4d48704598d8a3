// Checkpoints, and misuse of a model.

#include <filesystem>
#include <fstream>
#include <hone/nn/tensor_file.hpp>

#include <hone/nn/safetensors.hpp>

#include "folder.hpp"
#include "reference.hpp"

namespace {

const nn::Architecture small{{2, 5, 4}};

void run(nn::Mlp& model, int batches) {
  const Quadrants data(50);
  for (int batch = 0; batch < batches; ++batch) {
    model.train_next(data.points, data.labels, 8);
  }
}

std::string refusal(nn::Mlp& model, const std::string& path) {
  try {
    model.load(path);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TEST_SUITE_BEGIN("checkpoints");

TEST_CASE_FIXTURE(Folder, "a resumed run is the uninterrupted one, bit for bit") {
  for (const Precision precision : training_precisions()) {
    for (const nn::Optimizer optimizer :
         {nn::Optimizer::adamw, nn::Optimizer::sgd, nn::Optimizer::lamb}) {
      const bool rounds = optimizer == nn::Optimizer::sgd && precision != Precision::int16;
      nn::Training training{.precision = precision,
                            .optimizer = optimizer,
                            .learning_rate = 0.01,
                            .total_steps = 25,
                            .loss_scaling = nn::LossScaling::dynamic,
                            .loss_scale = 1024,
                            .growth_interval = 7,
                            .accumulate = 2,
                            .weights = rounds ? nn::Weights::stochastic : nn::Weights::master,
                            .seed = 5};
      nn::Mlp whole = make_model(small, training);
      // Inside an epoch, a growth interval and an accumulation.
      run(whole, 9);
      whole.save(file);
      training.seed = 6;
      nn::Mlp resumed = make_model(small, training);
      resumed.load(file);
      run(whole, 31);
      run(resumed, 31);
      whole.save(file);
      const std::string expected = read();
      resumed.save(file);
      CHECK((read() == expected && resumed.loss_scale() == 4096 && resumed.epochs() == 5));
    }
  }
}

TEST_CASE_FIXTURE(Folder, "any damage is refused, and leaves the model as it was") {
  nn::Mlp saved = make_model({{2, 4}}, {});
  run(saved, 3);
  saved.save(file, {{"note", "a \"quoted\"\nline"}});
  const std::string good = read();
  nn::Mlp model = make_model({{2, 4}}, {});
  const Parameters before = parameters_of(model);
  for (std::size_t at = 0; at < good.size(); ++at) {
    std::string flipped = good;
    flipped[at] ^= 1;
    for (const std::string& bytes : {flipped, good.substr(0, at)}) {
      write(bytes);
      REQUIRE(refusal(model, file).starts_with(file));
    }
  }
  CHECK((parameters_of(model) == before && model.updates() == 0));
  write(good);
  CHECK(refusal(model, file).empty());
}

TEST_CASE_FIXTURE(Folder, "a mismatch is refused with the reason, but the weights alone may fit") {
  nn::Mlp saved = make_model(small, {.seed = 1});
  saved.save(file);
  nn::Mlp wider = make_model({{2, 6, 4}}, {});
  CHECK(refusal(wider, file).ends_with(R"(widths "2,5,4", but the model has "2,6,4")"));
  CHECK_THROWS_AS(wider.load_weights(file), std::runtime_error);
  CHECK_THROWS_AS(make_model({{2, 5}}, {}).load_weights(file), std::runtime_error);
  nn::Mlp other = make_model(small, {.optimizer = nn::Optimizer::sgd});
  CHECK(refusal(other, file).ends_with(R"(optimizer "adamw", but the model has "sgd")"));
  other.load_weights(file);
  CHECK((parameters_of(other) == parameters_of(saved)));

  std::string newer = read();
  write(newer.replace(newer.find(R"(version":"1")"), 12, R"(version":"4")"));
  CHECK(refusal(saved, file).ends_with(R"(version is "4", but this hone reads 1 to 3)"));
  CHECK(refusal(saved, path).find("cannot read") != std::string::npos);
  CHECK_THROWS_AS(saved.save(path / "missing" / "file"), std::runtime_error);
}

TEST_CASE("a header is read as the safetensors library reads it") {
  const auto read = [](const std::string& entries, std::size_t data_bytes) {
    const std::uint64_t length = entries.size() + 2;
    const std::string bytes = std::string(reinterpret_cast<const char*>(&length), sizeof length) +
                              '{' + entries + '}' + std::string(data_bytes, '\0');
    return hone::detail::read_safetensors(bytes, "file");
  };
  const std::string first = R"(:{"dtype":"F32","shape":[1],"data_offsets":[0,4]})";
  const std::string second = R"(:{"dtype":"F32","shape":[1],"data_offsets":[4,8]})";
  CHECK(read(R"("__metadata__":null,"b")" + second + R"(,"a")" + first, 8).tensors.size() == 2);
  CHECK_THROWS_AS(read(R"("a")" + first + R"(,"b")" + first, 8), std::runtime_error);
  CHECK_THROWS_AS(read(R"("a")" + first + R"(,"a")" + second, 8), std::runtime_error);
  CHECK_THROWS_AS(read(R"("__metadata__":{},"__metadata__":{})", 0), std::runtime_error);
  CHECK_THROWS_AS(read(R"("__metadata__":{"a":"\ud800"})", 0), std::runtime_error);
  CHECK(read(R"("__metadata__":{"a":"\u00e9\ud83d\ude00\u0041"})", 0).metadata.at("a") == "é😀A");
  // Earlier releases wrote such notes as they were given.
  CHECK(read("\"__metadata__\":{\"a\":\"\xe9\"}", 0).metadata.at("a") == "\xe9");
  CHECK(read("\"__metadata__\":{\"\xff\":\"é\x80\"}", 0).metadata.at("\xff") == "é\x80");
  for (const char* shape : {"[1.0]", "[-1,-1]", "[[1]]", "1", "[18446744073709551615]"}) {
    const std::string entry = R"("a":{"dtype":"F32","data_offsets":[0,4],"shape":)";
    CHECK_THROWS_AS(read(entry + shape + '}', 4), std::runtime_error);
  }
}

TEST_CASE_FIXTURE(Folder, "notes that are not UTF-8 are refused, and the old file stays") {
  nn::Mlp model = make_model(small, {});
  model.save(file, {{"author", "Müller"}});
  for (const char* text : {"M\xfcller", "cut \xc3", "\xc0\x80", "\xed\xa0\x80"}) {
    CHECK_THROWS_AS(model.save(file, {{"author", text}}), std::invalid_argument);
  }
  CHECK(model.load(file).at("author") == "Müller");
}

TEST_CASE("a checkpoint of format version 1 still opens whole") {
  nn::Mlp model = make_model({{2, 3, 4}}, {.precision = Precision::fp16, .accumulate = 2});
  const std::string golden = stored_file("version_1.safetensors");
  model.load(golden);
  CHECK((model.epochs() == 1 && model.updates() + model.skipped_updates() == 4));
  const Folder folder;
  std::ifstream in(golden, std::ios::binary);
  const std::string original(std::istreambuf_iterator<char>(in), {});
  auto old = hone::detail::SafetensorsReader(original, golden).read();
  old.metadata.erase("hone.checksum");
  for (const bool opened : {false, true}) {
    opened ? open_model(golden).save(folder.file) : model.save(folder.file);
    const std::string bytes = folder.read();
    const auto saved = hone::detail::SafetensorsReader(bytes, folder.file).read();
    CHECK(std::ranges::includes(saved.metadata, old.metadata));
    CHECK(saved.tensors.size() == old.tensors.size());
    for (const auto& entry : old.tensors) {
      CHECK((saved.tensors.at(entry.first).values == entry.second.values));
    }
  }
}

TEST_CASE("each epoch visits every sample once, in a new order") {
  nn::Mlp model = linear_model(Eigen::RowVectorXf::Zero(1), {.learning_rate = 0});
  const std::vector<float> values{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  std::array<std::vector<float>, 2> seen;
  for (std::vector<float>& epoch : seen) {
    for (std::size_t k = 0; k < values.size(); ++k) {
      epoch.push_back(std::sqrt(static_cast<float>(model.train_next(values, values, 1).loss)));
    }
    CHECK(std::ranges::is_permutation(epoch, values));
  }
  CHECK(seen[0] != seen[1]);
}

TEST_CASE("misuse throws, with the values") {
  CHECK_THROWS_AS(make_model({{3}}, {}), std::invalid_argument);
  CHECK_THROWS_AS(make_model({{3, 0, 2}}, {}), std::invalid_argument);
  CHECK_THROWS_AS(make_model(small, {.precision = Precision::fp64}), std::invalid_argument);
  CHECK_THROWS_AS(make_model(small, {.learning_rate = nan64}), std::invalid_argument);
  nn::Mlp model = make_model(small, {});
  CHECK_THROWS_WITH(model.train(MatrixXd::Zero(1, 2), std::vector{4}),
                    "hone: the label of sample 0 is 4, but must be a whole number from 0 to 3");
  CHECK_THROWS_AS(model.train(MatrixXd::Zero(1, 3), std::vector{0}), std::invalid_argument);
  CHECK_THROWS_AS(model.train(MatrixXd::Zero(2, 2), std::vector{0}), std::invalid_argument);
  CHECK_THROWS_AS(model.train(MatrixXd::Zero(1, 2), MatrixXd::Zero(1, 3)), std::invalid_argument);
  CHECK_THROWS_AS(model.layer(2), std::invalid_argument);
  CHECK(model.updates() == 0);
  run(model, 1);
  CHECK_THROWS_AS(model.train_next(MatrixXd::Zero(1, 2), std::vector{0}, 1), std::invalid_argument);
}

TEST_SUITE_END();
