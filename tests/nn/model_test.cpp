// Models that are made from their files: schemas, and INT8 and shared weights.

#include <set>

#include "folder.hpp"
#include "reference.hpp"

namespace {

const nn::Schema compass{.inputs = {{1e9, -5}, {0.02, 4}},
                         .class_names = {"south, west", "\"south\" east", "=NW", "nörd"},
                         .input_names = {"x", "y"}};

/// Points in the units that `compass` scales back.
MatrixXd raw(MatrixXd points) {
  points.col(0) = points.col(0).array() * 50 + 1e9;
  points.col(1) = points.col(1).array() / 4 - 5;
  return points;
}

nn::Mlp trained_compass() {
  const Quadrants data(200);
  nn::Mlp model = make_model({{2, 21, 4}}, {.precision = Precision::fp32, .learning_rate = 0.05});
  model.set_schema(compass);
  while (model.epochs() < 25) {
    model.train_next(raw(data.points), data.labels, 100);
  }
  return model;
}

const MatrixXd corners{{-0.5, -0.5}, {0.5, -0.5}, {-0.5, 0.5}, {0.5, 0.5}};

}  // namespace

TEST_SUITE_BEGIN("models");

TEST_CASE_FIXTURE(Folder, "a schema turns named columns into inputs, and is saved as version 3") {
  using Texts = std::vector<std::string>;
  const nn::Table table{{nn::Cells("size", Texts{"1", "NA", "5"}),
                         nn::Cells("colour", Texts{"red", "blue", "red"}),
                         nn::Cells("wet", Texts{"TRUE", "false", "true"})}};
  nn::Mlp model =
      make_model({{5, 2}}, {.learning_rate = 0.25, .total_steps = 7, .decay = nn::Decay::linear});
  model.set_schema(nn::describe(table));
  CHECK(model.encode(table) == MatrixXd{{1, 0, 1, 0, 1}, {3, 1, 0, 1, 0}, {5, 0, 1, 0, 1}});
  model.save(file);
  CHECK(read().find(R"("hone.version":"3")") != std::string::npos);
  for (const std::string& path : {file, stored_file("version_3.safetensors")}) {
    const nn::Mlp opened = open_model(path);
    CHECK(opened.schema() == model.schema());
    CHECK((opened.training().learning_rate == 0.25 && opened.training().total_steps == 7 &&
           opened.training().decay == nn::Decay::linear));
  }
  nn::Table other{{nn::Cells("Wet", std::vector{0.0}), nn::Cells("colour", Texts{"green"}),
                   nn::Cells("size", std::vector{2.0})}};
  CHECK(model.encode(other) == MatrixXd{{2, 0, 0, 0, 0}});
  other.columns[2].name = "length";
  CHECK_THROWS_AS((void)model.predict(other), std::invalid_argument);
}

TEST_CASE_FIXTURE(Folder, "the draft of a private file is private") {
  namespace fs = std::filesystem;
  const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  write("old");
  fs::permissions(file, own);
  std::vector<fs::perms> modes;
  hone::detail::write_atomically(file, [&](std::ostream& /*out*/) {
    for (const auto& entry : fs::directory_iterator(path)) {
      modes.push_back(entry.status().permissions());
    }
  });
  CHECK(modes == std::vector{own, own});
}

TEST_CASE_FIXTURE(Folder, "a model from its file alone takes raw rows, and names their classes") {
  nn::Mlp model = trained_compass();
  model.save(file, {{"author", "me"}});
  nn::Mlp opened = open_model(file);
  CHECK((opened.schema() == compass && opened.epochs() == 25));
  CHECK((opened.notes() == std::map<std::string, std::string>{{"author", "me"}}));
  CHECK((opened.predict(raw(corners)) == model.predict(raw(corners))));
  CHECK((opened.classify(raw(corners)) == compass.class_names));
  CHECK(opened.classify(MatrixXd::Constant(1, 2, nan64)).at(0).empty());

  nn::Mlp bare = make_model({{2, 21, 4}}, {.precision = Precision::fp32});
  CHECK(bare.load(file).at("input_gains") == "0.02,4");
  CHECK(bare.schema() == compass);
  bare.set_schema({.inputs = {{0, 0}, {1, 1}}});
  CHECK_THROWS_AS(bare.load(file), std::runtime_error);
}

TEST_CASE_FIXTURE(Folder, "a regression takes and gives targets in their own units") {
  nn::Mlp model = linear_model(Eigen::RowVectorXf::Ones(1), {.precision = Precision::fp32});
  model.set_schema({.inputs = {{10}, {0.5}}, .targets = {{1000}, {0.25}}});
  model.save(file);
  nn::Mlp opened = open_model(file);
  CHECK(opened.predict(number(16))(0) == 1012);
  CHECK(opened.evaluate(number(16), number(1020)).loss == 4);
  CHECK_THROWS_AS(static_cast<void>(opened.classify(number(16))), std::invalid_argument);
}

TEST_CASE_FIXTURE(Folder, "a schema or a file that does not fit is refused") {
  nn::Mlp model = make_model({{2, 3, 4}, nn::Activation::tanh}, {});
  for (const nn::Schema& schema : std::vector<nn::Schema>{{.inputs = {{0}, {1}}},
                                                          {.inputs = {{0, nan64}, {1, 1}}},
                                                          {.targets = {{0, 0, 0, 0}, {1, 1, 1, 1}}},
                                                          {.class_names = {"a", "b"}},
                                                          {.input_names = {"a", "\xff"}}}) {
    CHECK_THROWS_AS(model.set_schema(schema), std::invalid_argument);
  }
  model.save(file, {{"input_offsets", "0,0,0"}, {"input_gains", "1,1,1"}});
  CHECK_THROWS_AS(open_model(file), std::runtime_error);
  model.save(file);
  const std::string reason =
      file + R"(: it was saved with activation "tanh", but the model has "relu")";
  CHECK_THROWS_WITH(make_model({{2, 3, 4}}, {}).load_weights(file), reason.c_str());
}

TEST_CASE("shared weights are the k-means of their layer") {
  nn::Mlp model = linear_model(Eigen::RowVectorXf{{-9, 1, 20, -7, 2, 3, 10, 22}}, {});
  model.share_weights({.bits = 2});
  CHECK((model.layer(0).weight == Eigen::RowVectorXf{{-8, 2, 21, -8, 2, 2, 10, 21}}));
  CHECK_THROWS_AS(model.share_weights({.bits = 9}), std::invalid_argument);
  model.set_layer(0, {Eigen::RowVectorXf::Constant(8, NAN), Eigen::VectorXf::Zero(1)});
  CHECK(model.storage() == nn::Storage::fp32);
  CHECK_THROWS_AS(model.share_weights(), std::invalid_argument);
}

TEST_CASE("a shared weight follows the mean gradient of its cluster") {
  nn::Mlp model = linear_model(Eigen::RowVectorXf{{1, 1, -1}},
                               {.precision = Precision::fp32, .optimizer = nn::Optimizer::sgd});
  model.share_weights({.bits = 1, .learning_rate = 0.25});
  // The error is 1, so the gradient is twice the input.
  model.train(MatrixXd{{1, 3, 3}}, number(0));
  CHECK((model.layer(0).weight == Eigen::RowVectorXf{{0, 0, -2.5}}));
}

TEST_CASE_FIXTURE(Folder, "fine-tuned weights stay shared, and their file holds them exactly") {
  const Quadrants data(200);
  const MatrixXd points = raw(data.points);
  nn::Mlp model = trained_compass();
  for (const int bits : {8, 5, 3}) {
    model.share_weights({.bits = bits, .learning_rate = 0.01});
    const double before = model.evaluate(points, data.labels).loss;
    while (model.epochs() < 5) {
      model.train_next(points, data.labels, 200);
    }
    CHECK(model.evaluate(points, data.labels).loss < before);
    const Eigen::VectorXf weights = model.layer(1).weight.reshaped();
    CHECK(std::ssize(std::set(weights.begin(), weights.end())) <= 1 << bits);
    model.save(file);
    const nn::Mlp opened = open_model(file);
    CHECK(
        (opened.storage() == nn::Storage::shared && parameters_of(opened) == parameters_of(model)));
    CHECK_THROWS_AS(model.load(file), std::runtime_error);
  }
}

TEST_CASE_FIXTURE(Folder, "files of each format version open, and take raw rows") {
  // By the released hone-train, whose notes have the scaling.
  nn::Mlp released = open_model(stored_file("version_1_table.safetensors"));
  const MatrixXd rows = 1000 + 50 * corners.array();
  const std::vector<std::string> quadrants{"1", "2", "3", "4"};
  CHECK((released.classify(rows) == quadrants));
  CHECK((open_model(stored_file("version_2_shared.safetensors")).classify(rows) == quadrants));
  nn::Mlp expanded = make_model(released.architecture(), {});
  expanded.load_weights(stored_file("version_2_int8.safetensors"));
  expanded.set_schema(released.schema());
  CHECK((expanded.classify(rows) == quadrants));
}

TEST_SUITE_END();
