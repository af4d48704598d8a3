#include "predict.hpp"

#include <csv.h>

#include <chrono>
#include <cmath>
#include <hone/nn.hpp>
#include <iomanip>
#include <iostream>

#include "display.hpp"
#include "gpu.hpp"

namespace {

using hone::nn::Mlp;

bool is_plain_number(const std::string& text) {
  double value = 0;
  return text.find_first_not_of("+-.0123456789eE") == std::string::npos &&
         hone::detail::parse_plain(text, value) == std::errc{};
}

/// Spreadsheets pass over blanks and control characters, and take the full-width signs too.
bool could_be_formula(std::string_view text) {
  constexpr std::array<std::string_view, 8> signs{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  return (!text.empty() && static_cast<unsigned char>(text[0]) <= ' ') ||
         std::ranges::any_of(signs, [&](std::string_view sign) { return text.starts_with(sign); });
}

/// Older files have a class such as 100000 as 1e+05.
std::string in_full(const std::string& number) {
  double value = 0;
  if (hone::detail::parse_plain(number, value) != std::errc{} || std::abs(value) < 1 ||
      value != std::floor(value) || number != hone::detail::exact_text(value)) {
    return number;
  }
  return hone::detail::concatenate(std::fixed, std::setprecision(0), value);
}

/// An apostrophe makes a spreadsheet take a cell as text.
std::string csv_cell(const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (is_plain_number(name)) {
    return in_full(name);
  }
  if (std::ranges::all_of(name, is_plain) && !could_be_formula(name)) {
    return name;
  }
  const std::string text = could_be_formula(name) ? '\'' + name : name;
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), ' ');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
}

std::vector<std::string> class_names_of(const Mlp& model) {
  std::vector<std::string> names = model.schema().class_names;
  while (!is_regression(model) && std::ssize(names) < model.architecture().widths.back()) {
    names.push_back(std::to_string(names.size()));
  }
  return names;
}

/// A row for each sample: a regression's outputs, or the likeliest class and its probability.
Eigen::MatrixXd answers_for(Mlp& model, const std::string& path, const Samples& rows) {
  constexpr hone::Index batch = 512;
  const hone::Index count = rows.inputs.rows();
  Eigen::MatrixXd answers(count, is_regression(model) ? model.architecture().widths.back() : 2);
  for (hone::Index first = 0; first < count; first += batch) {
    const Eigen::MatrixXd outputs =
        model.predict(rows.inputs.middleRows(first, std::min(batch, count - first)));
    for (hone::Index i = 0; i < outputs.rows(); ++i) {
      const Eigen::ArrayXd row = outputs.row(i);
      if (!row.allFinite()) {
        throw hone::detail::FileError(path, "the model's outputs for sample ", first + i + 1,
                                      " are not finite; are its values in the model's units?");
      }
      hone::Index best = 0;
      const double largest = row.maxCoeff(&best);
      if (is_regression(model)) {
        answers.row(first + i) = row;
      } else {
        answers.row(first + i) << static_cast<double>(best), 1 / (row - largest).exp().sum();
      }
    }
  }
  return answers;
}

void write_classes(std::ostream& out, const Eigen::MatrixXd& answers,
                   const std::vector<std::string>& names) {
  out << "label,probability\n";
  for (hone::Index i = 0; i < answers.rows(); ++i) {
    out << csv_cell(names[static_cast<std::size_t>(answers(i, 0))]) << ',' << answers(i, 1) << '\n';
  }
}

void write_quantities(std::ostream& out, const Eigen::MatrixXd& outputs) {
  for (hone::Index j = 0; j < outputs.cols(); ++j) {
    out << (j > 0 ? "," : "") << "prediction" << (outputs.cols() > 1 ? std::to_string(j + 1) : "");
  }
  out << '\n';
  for (hone::Index i = 0; i < outputs.rows(); ++i) {
    for (hone::Index j = 0; j < outputs.cols(); ++j) {
      out << hone::detail::exact_text(outputs(i, j)) << (j + 1 < outputs.cols() ? ',' : '\n');
    }
  }
}

/// Over the rows that have a label, if any do.
std::optional<Score> score_against(const Mlp& model, const Eigen::MatrixXd& answers,
                                   std::vector<double> targets) {
  std::vector<hone::Index> rows = hone::detail::consecutive(0, answers.rows());
  std::erase_if(rows, [&](hone::Index row) { return std::isnan(targets[row]); });
  std::erase_if(targets, [](double target) { return std::isnan(target); });
  if (rows.empty() || (is_regression(model) && answers.cols() > 1)) {
    return std::nullopt;
  }
  const Eigen::MatrixXd given = answers(rows, 0);
  Score score;
  if (is_regression(model)) {
    add_errors(score, given, targets);
  } else {
    score.accuracy =
        (given.array() == Eigen::ArrayXd::Map(targets.data(), given.rows())).cast<double>().mean();
  }
  return score;
}

void predict(Mlp& model, const std::string& path, const Arguments& arguments) {
  hone::nn::Schema schema = model.schema();
  schema.class_names = class_names_of(model);
  const Task task = is_regression(model) ? Task::regression : Task::classification;
  const Samples rows = read_rows_for(
      {hone::detail::columns_of(schema, model.architecture().widths.front(), model.notes()),
       schema},
      {path, {}, arguments.columns, task, arguments.table.options()});
  const auto start = std::chrono::steady_clock::now();
  const Eigen::MatrixXd outputs = answers_for(model, path, rows);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const auto write = [&](std::ostream& out) {
    is_regression(model) ? write_quantities(out, outputs)
                         : write_classes(out, outputs, schema.class_names);
  };
  arguments.out ? hone::detail::write_atomically(*arguments.out, write) : write(std::cout);
  const Prediction done{outputs.rows(), time.count(), score_against(model, outputs, rows.targets)};
  arguments.json ? print_json(model, done) : print_prediction(model, done);
}

}  // namespace

void use_model(const Arguments& arguments) {
  if (!arguments.predict && !arguments.save_int8) {
    throw std::invalid_argument(
        "--model needs --predict or --save-int8; to train on, give --resume");
  }
  if (arguments.predict && arguments.json && !arguments.out) {
    throw std::invalid_argument(
        "--json and the predictions cannot share standard output; give --out");
  }
  hone::Cpu cpu(arguments.threads);
  const std::string path = arguments.model.value_or("");
  Mlp model = arguments.device == "cuda" ? open_on_gpu(path) : Mlp::open(path, cpu);
  if (arguments.save_int8) {
    model = model.to_int8(cpu);
    model.save(*arguments.save_int8);
  }
  if (arguments.predict) {
    predict(model, *arguments.predict, arguments);
  }
}
