#include "tally.hpp"

#include <algorithm>
#include <cmath>
#include <hone/core/report_text.hpp>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

namespace {

using hone::detail::concatenate;
using Json = nlohmann::ordered_json;

/// An estimate is judged below this κu, and is close within this factor.
constexpr double estimable_condition = 1e-2;
constexpr double close_factor = 30;
constexpr double least_close_share = 0.99;

/// A claim may fail now and then, but never by more than this factor.
constexpr double worst_claim = 10;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? unknown : values[values.size() / 2];
}

void count(Tally::Group& group, const Verdict& verdict, const Trial& trial, double u) {
  ++group.solves;
  group.ok += trial.report.ok() ? 1 : 0;
  group.behind += trial.is_near_lapack.value_or(true) ? 0 : 1;
  for (const auto& [fault, reason] : trial.faults) {
    ++group.faults[static_cast<std::size_t>(fault)];
  }
  if (trial.full && trial.report.ok()) {
    group.worst_full_error = std::fmax(group.worst_full_error, trial.forward_error / u);
  }
  if (&trial == &verdict.trials.front()) {
    group.narrow += trial.report.ok() && trial.report.precision == hone::Precision::int16 ? 1 : 0;
    group.climbed += trial.report.attempts.size() > 1 ? 1 : 0;
    group.lapack_wrong += verdict.lapack_error >= 1 ? 1 : 0;
    if (trial.report.ok() && !std::isnan(verdict.lapack_error)) {
      group.errors.push_back(trial.forward_error / u);
      group.lapack_errors.push_back(verdict.lapack_error / u);
    }
  }
}

Json describe(const Tally::Group& group) {
  return {{"solves", group.solves},
          {"ok", group.ok},
          {"false_ok", group.faults[0]},
          {"inaccurate", group.faults[1]},
          {"low_bound", group.faults[2]},
          {"missed", group.faults[3]},
          {"behind", group.behind},
          {"narrow", group.narrow},
          {"climbed", group.climbed},
          {"full_error", group.worst_full_error},
          {"error", median(group.errors)},
          {"lapack_error", median(group.lapack_errors)},
          {"lapack_wrong", group.lapack_wrong}};
}

/// The names of a group's figures, or their values.
std::string row(const std::string& name, const Tally::Group& group, bool heading = false) {
  constexpr int name_width = 24;
  constexpr std::size_t least_width = 7;
  std::ostringstream text;
  text << std::left << std::setw(name_width) << name << std::right << std::setprecision(2);
  const Json figures = describe(group);
  for (const auto& [key, value] : figures.items()) {
    text << ' ' << std::setw(static_cast<int>(std::max(key.size(), least_width)));
    if (heading) {
      text << key;
    } else if (value.is_number_integer()) {
      text << value.get<Index>();
    } else {
      std::isnan(value.get<double>()) ? text << '-' : text << value.get<double>();
    }
  }
  return text.str() + '\n';
}

}  // namespace

void Tally::add(const System& system, const Verdict& verdict) {
  const double u = system.scalar.roundoff();
  ++systems_;
  for (const Trial& trial : verdict.trials) {
    const std::string rung = concatenate(trial.first_rung, trial.fallback ? "" : ", no fallback");
    const std::string columns = concatenate(std::setw(3), system.b.cols(), " columns");
    const Index order = std::min(system.a.rows(), system.a.cols());
    const char* large = order > 512 ? "order above 512" : "order from 257 to 512";
    const std::array<std::string, 6> names{system.family,
                                           concatenate(system.method),
                                           std::string(system.scalar.name),
                                           rung,
                                           columns,
                                           order > 256 ? large : "order up to 256"};
    count(total_, verdict, trial, u);
    unconfirmed_ += trial.is_confirmed ? 0 : 1;
    for (std::size_t i = 0; i < names.size(); ++i) {
      count(groups_[i][names[i]], verdict, trial, u);
    }
    const std::string which =
        concatenate("system ", system.name, " (", system.family, ", ", system.a.rows(), " x ",
                    system.a.cols(), " x ", system.b.cols(), ", ", names[2], ' ', names[1],
                    " from ", rung, trial.full ? ", full" : "", ", ", trial.report.steps,
                    " steps in ", trial.report.precision, "): ");
    for (const auto& [fault, reason] : trial.faults) {
      faults_.push_back(which + reason);
      faults_.push_back(concatenate(trial.report));
    }
    if (trial.is_near_lapack && !trial.full) {
      shares_["as accurate as LAPACK," + columns].count(*trial.is_near_lapack);
    }
    judge_estimates(verdict, trial, system.scalar);
  }
  add_other_calls(system, verdict);
}

void Tally::add_other_calls(const System& system, const Verdict& verdict) {
  const std::string which =
      concatenate("system ", system.name, " (", system.family, ", ", system.a.rows(), " x ",
                  system.a.cols(), ", ", system.scalar.name, ' ', system.method, "), ");
  for (const Trial& trial : verdict.other_trials) {
    count(groups_.back()[trial.call], verdict, trial, system.scalar.roundoff());
    for (const auto& [fault, reason] : trial.faults) {
      faults_.push_back(concatenate(which, trial.call, ": ", reason));
      faults_.push_back(concatenate(trial.report));
    }
    if (trial.is_near_lapack) {
      shares_["as accurate as LAPACK, " + trial.call].count(*trial.is_near_lapack);
    }
  }
  for (const auto& [name, error, allowed] : verdict.claims) {
    shares_[name].count(error <= allowed);
    if (!(error <= worst_claim * allowed)) {
      faults_.push_back(
          concatenate(which, name, ": the error is ", error, ", far above ", allowed));
    }
  }
}

void Tally::judge_estimates(const Verdict& verdict, const Trial& trial, const ScalarKind& scalar) {
  const hone::Report& report = trial.report;
  // Only a solve that may not climb is excused from having an estimate.
  if (verdict.condition * scalar.roundoff() < estimable_condition &&
      report.status != hone::Status::rank_deficient &&
      (trial.fallback || !std::isnan(report.condition))) {
    shares_["condition estimate within 30x"].count(
        std::abs(std::log(report.condition / verdict.condition)) <= std::log(close_factor));
  }
  if (!std::isnan(trial.forward_error) && !trial.full) {
    shares_["error at most 30x its estimate"].count(trial.forward_error <=
                                                    close_factor * report.error_estimate);
  }
}

bool Tally::Share::reaches(double share) const {
  const double allowed = (1 - share) * static_cast<double>(cases);
  return static_cast<double>(cases - held) <= allowed + 2 * std::sqrt(allowed);
}

std::string Tally::Share::text() const {
  return concatenate(held, " of ", cases);
}

bool Tally::passed() const {
  return faults_.empty() && std::ranges::all_of(shares_, [](const auto& named) {
           return named.second.reaches(least_close_share);
         });
}

std::string Tally::table() const {
  std::string text = row("", total_, true);
  for (const auto& groups : groups_) {
    for (const auto& [name, group] : groups) {
      text += row(name, group);
    }
    text += '\n';
  }
  text +=
      row("all", total_) +
      "\nErrors are in units of u. full_error is the worst with Accuracy::full; error and "
      "lapack_error\n"
      "are medians. lapack_wrong counts LAPACK's successes with no correct digit. behind counts "
      "ok\n"
      "answers with more than 10 times LAPACK's error, and narrow default ones from 16 bits.\n"
      "climbed counts the default solves that needed a second factorization.\n" +
      concatenate("No reference could confirm the digits of ", unconfirmed_,
                  " ok answers.\n\nEach of these must hold in 99%:\n");
  for (const auto& [name, share] : shares_) {
    text += concatenate(share.reaches(least_close_share) ? "  " : "TOO FEW: ", name, ": ",
                        share.text(), '\n');
  }
  for (const std::string& fault : faults_) {
    text += "FAULT: " + fault + '\n';
  }
  return text + concatenate(passed() ? "Passed: " : "FAILED: ", systems_, " systems.\n");
}

std::string Tally::json() const {
  constexpr std::array keys{"families", "methods", "scalars",    "first_rungs",
                            "columns",  "orders",  "other_calls"};
  Json json = {{"passed", passed()}, {"systems", systems_}};
  json.update(describe(total_));
  json["unconfirmed"] = unconfirmed_;
  for (const auto& [name, share] : shares_) {
    json["shares"][name] = {{"held", share.held}, {"cases", share.cases}};
  }
  for (std::size_t i = 0; i < keys.size(); ++i) {
    for (const auto& [name, group] : groups_[i]) {
      json[keys[i]][name] = describe(group);
    }
  }
  json["faults"] = faults_;
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}
