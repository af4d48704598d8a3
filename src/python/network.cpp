// The multilayer perceptron.

#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <hone/hone.hpp>
#include <hone/nn.hpp>

#include "arrays.hpp"
#include "worker.hpp"

namespace hone::python {
namespace {

struct Design {
  nn::Architecture architecture;
  nn::Training training;
  int threads = 0;
};

Design read_design(const nb::dict& given) {
  Design design;
  nn::Training& training = design.training;
  Keywords keywords(given);
  keywords.read("widths", design.architecture.widths);
  keywords.read_named("activation", design.architecture.activation);
  keywords.read_named("loss", design.architecture.loss);
  keywords.read_named("precision", training.precision);
  keywords.read_named("optimizer", training.optimizer);
  keywords.read("learning_rate", training.learning_rate);
  keywords.read("warmup_steps", training.warmup_steps);
  keywords.read("total_steps", training.total_steps);
  keywords.read("decay", training.decay, {"cosine", "linear"});
  keywords.read("momentum", training.momentum);
  keywords.read("beta2", training.beta2);
  keywords.read("epsilon", training.epsilon);
  keywords.read("weight_decay", training.weight_decay);
  keywords.read_named("loss_scaling", training.loss_scaling);
  keywords.read("loss_scale", training.loss_scale);
  keywords.read("growth_interval", training.growth_interval);
  keywords.read("clip_norm", training.clip_norm);
  keywords.read("accumulate", training.accumulate);
  keywords.read("recompute", training.recompute);
  keywords.read_named("weights", training.weights);
  keywords.read("seed", training.seed);
  keywords.read("threads", design.threads);
  keywords.finish();
  return design;
}

class Model {
 public:
  explicit Model(const nb::dict& given) : Model(read_design(given)) {}

  Model(const std::string& path, int threads)
      : threads_(threads), mlp_(nn::Mlp::open(path, worker_.cpu())) {}

  /// Calls work(the network), without the GIL.
  template <class Work>
  auto run(const Work& work) {
    return worker_.run({threads_}, [&] { return work(mlp_); });
  }

  /// Calls work(the network, a view of the inputs).
  template <class Work>
  auto run(const Input& inputs, const Work& work) {
    return with_scalar<float, double, std::uint8_t>(inputs, [&]<class X>(X) {
      return run([&](nn::Mlp& mlp) { return work(mlp, view_of<X>(inputs)); });
    });
  }

  /// The same, and then a view of the targets.
  template <class Work>
  auto run(const Input& inputs, const Input& targets, const Work& work) {
    return run(inputs, [&](nn::Mlp& mlp, auto x) {
      return with_scalar<float, double>(
          targets, [&]<class Y>(Y) { return work(mlp, x, view_of<Y>(targets)); });
    });
  }

  /// The other's INT8 form.
  explicit Model(Model* other)
      : threads_(other->threads_),
        mlp_(other->run([&](nn::Mlp& mlp) { return mlp.to_int8(worker_.cpu()); })) {}

 private:
  explicit Model(const Design& design)
      : threads_(design.threads), mlp_(design.architecture, design.training, worker_.cpu()) {}

  Worker worker_;
  int threads_;
  nn::Mlp mlp_;
};

nb::tuple fields_of_step(const nn::Step& step) {
  return nb::make_tuple(to_string(step.outcome), step.loss, step.gradient_norm, step.learning_rate,
                        step.loss_scale, step.samples);
}

nb::tuple train(Model& model, const Input& inputs, const Input& targets) {
  return fields_of_step(
      model.run(inputs, targets, [](nn::Mlp& mlp, auto x, auto y) { return mlp.train(x, y); }));
}

nb::tuple train_next(Model& model, const Input& inputs, const Input& targets, Index batch_size) {
  return fields_of_step(model.run(inputs, targets, [&](nn::Mlp& mlp, auto x, auto y) {
    return mlp.train_next(x, y, batch_size);
  }));
}

template <class Matrix>
void copy_out(const Matrix& values, const Output& to) {
  const auto place = view_of<typename Matrix::Scalar>(to);
  if (place.rows() != values.rows() || place.cols() != values.cols()) {
    throw nb::type_error("the array has another shape");
  }
  detail::as_eigen(place) = values;
}

void predict(Model& model, const Input& inputs, const Output& outputs) {
  model.run(inputs, [&](nn::Mlp& mlp, auto x) { copy_out(mlp.predict(x), outputs); });
}

void encode(Model& model, const nn::Table& table, const Output& inputs) {
  model.run([&](nn::Mlp& mlp) { copy_out(mlp.encode(table), inputs); });
}

nb::tuple evaluate(Model& model, const Input& inputs, const Input& targets) {
  const nn::Evaluation found =
      model.run(inputs, targets, [](nn::Mlp& mlp, auto x, auto y) { return mlp.evaluate(x, y); });
  return nb::make_tuple(found.loss, found.accuracy);
}

nb::tuple gradient_range(Model& model, const Input& inputs, const Input& targets) {
  const RangeReport found = model.run(
      inputs, targets, [](nn::Mlp& mlp, auto x, auto y) { return mlp.gradient_range(x, y); });
  std::map<int, std::size_t> histogram;
  for (const RangeReport::Bin& bin : found.histogram) {
    histogram[bin.exponent] = bin.count;
  }
  return nb::make_tuple(found.count, found.zero, found.non_finite, found.overflow, found.vanish,
                        found.subnormal, histogram, found.min_exponent, found.max_exponent,
                        found.scale_exponent);
}

void read_layer(Model& model, Index number, bool gradient, const Output& weight,
                const Output& bias) {
  model.run([&](nn::Mlp& mlp) {
    const nn::Layer layer = gradient ? mlp.gradient(number) : mlp.layer(number);
    copy_out(layer.weight, weight);
    copy_out(layer.bias, bias);
  });
}

void set_layer(Model& model, Index number, const Input& weight, const Input& bias) {
  model.run([&](nn::Mlp& mlp) {
    const Eigen::MatrixXf column = detail::copied_as<float>(view_of<float>(bias));
    mlp.set_layer(number, {detail::copied_as<float>(view_of<float>(weight)), column.reshaped()});
  });
}

/// A getter of the network's, for Python.
template <auto Getter>
auto get(Model& model) {
  return model.run([](nn::Mlp& mlp) { return (mlp.*Getter)(); });
}

nb::tuple memory(Model& model) {
  const nn::Memory bytes = get<&nn::Mlp::memory>(model);
  return nb::make_tuple(bytes.parameters, bytes.saved_activations, bytes.workspace);
}

std::vector<std::string> classify(Model& model, const Input& inputs) {
  return model.run(inputs, [](nn::Mlp& mlp, auto x) { return mlp.classify(x); });
}

using Numbers = std::vector<double>;

using ColumnFields = std::tuple<std::string, std::string, Texts, bool>;
using SchemaFields =
    std::tuple<Numbers, Numbers, Numbers, Numbers, Texts, Texts, std::vector<ColumnFields>>;

SchemaFields fields_of_schema(const nn::Schema& schema) {
  std::vector<ColumnFields> columns;
  columns.reserve(schema.columns.size());
  for (const nn::Column& column : schema.columns) {
    columns.emplace_back(column.name, to_string(column.kind), column.categories, column.marks_gaps);
  }
  return {schema.inputs.offsets,
          schema.inputs.gains,
          schema.targets.offsets,
          schema.targets.gains,
          schema.class_names,
          schema.input_names,
          columns};
}

void set_schema(Model& model, const SchemaFields& fields) {
  nn::Schema schema;
  std::vector<ColumnFields> columns;
  std::tie(schema.inputs.offsets, schema.inputs.gains, schema.targets.offsets, schema.targets.gains,
           schema.class_names, schema.input_names, columns) = fields;
  for (const auto& [name, kind, categories, marks_gaps] : columns) {
    nb::dict given;
    given["kind"] = kind;
    schema.columns.push_back({name, {}, categories, marks_gaps});
    Keywords(given).read_named("kind", schema.columns.back().kind);
  }
  model.run([&](nn::Mlp& mlp) { mlp.set_schema(schema); });
}

void share_weights(Model& model, int bits, double learning_rate, Index total_steps) {
  model.run([&](nn::Mlp& mlp) { mlp.share_weights({bits, learning_rate, total_steps}); });
}

using Notes = std::map<std::string, std::string>;

}  // namespace

void bind_network(nb::module_& module) {
  module.def("describe", [](const nn::Table& table, const Texts& keep) {
    return fields_of_schema(nn::describe(table, keep));
  });
  nb::class_<Model>(module, "Model")
      .def(nb::init<const nb::dict&>())
      .def_static("open", [](const std::string& path,
                             int threads) { return std::make_unique<Model>(path, threads); })
      .def("to_int8", [](Model& model) { return std::make_unique<Model>(&model); })
      .def("share_weights", &share_weights)
      .def("classify", &classify)
      .def("encode", &encode)
      .def("schema", [](Model& model) { return fields_of_schema(get<&nn::Mlp::schema>(model)); })
      .def("loss", [](Model& model) { return to_string(get<&nn::Mlp::architecture>(model).loss); })
      .def("set_schema", &set_schema)
      .def("notes", &get<&nn::Mlp::notes>)
      .def("storage", [](Model& model) { return to_string(get<&nn::Mlp::storage>(model)); })
      .def("train", &train)
      .def("train_next", &train_next)
      .def("predict", &predict)
      .def("evaluate", &evaluate)
      .def("gradient_range", &gradient_range)
      .def("read_layer", &read_layer)
      .def("set_layer", &set_layer)
      .def("save",
           [](Model& model, const std::string& path, const Notes& notes) {
             model.run([&](nn::Mlp& mlp) { mlp.save(path, notes); });
           })
      .def("load",
           [](Model& model, const std::string& path) {
             return model.run([&](nn::Mlp& mlp) { return mlp.load(path); });
           })
      .def("load_weights",
           [](Model& model, const std::string& path) {
             model.run([&](nn::Mlp& mlp) { mlp.load_weights(path); });
           })
      .def("widths", [](Model& model) { return get<&nn::Mlp::architecture>(model).widths; })
      .def("epochs", &get<&nn::Mlp::epochs>)
      .def("updates", &get<&nn::Mlp::updates>)
      .def("skipped_updates", &get<&nn::Mlp::skipped_updates>)
      .def("loss_scale", &get<&nn::Mlp::loss_scale>)
      .def("kernel", [](Model& model) { return get<&nn::Mlp::kernel>(model).name; })
      .def("memory", &memory);
}

}  // namespace hone::python
