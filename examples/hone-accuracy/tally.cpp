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

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? unknown : values[values.size() / 2];
}

void count(Tally::Group& group, const Verdict& verdict, const Trial& trial, double u) {
  ++group.solves;
  group.ok += trial.report.ok() ? 1 : 0;
  for (const auto& [fault, reason] : trial.faults) {
    ++group.faults[static_cast<std::size_t>(fault)];
  }
  if (trial.full && trial.report.ok()) {
    group.worst_full_error = std::max(group.worst_full_error, trial.forward_error / u);
  }
  if (&trial == &verdict.trials.front()) {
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
          {"low_bound", group.faults[1]},
          {"missed", group.faults[2]},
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
    const std::array names{system.family, concatenate(system.method),
                           std::string(system.scalar.name), rung};
    count(total_, verdict, trial, u);
    unconfirmed_ += verdict.rough && trial.full && trial.report.ok() ? 1 : 0;
    for (std::size_t i = 0; i < names.size(); ++i) {
      count(groups_[i][names[i]], verdict, trial, u);
    }
    for (const auto& [fault, reason] : trial.faults) {
      faults_.push_back(concatenate("system ", system.name, " (", system.family, ", ",
                                    system.a.rows(), " x ", system.a.cols(), ", ", names[2], ' ',
                                    names[1], " from ", rung,
                                    trial.full ? ", full): " : "): ", reason));
    }
    // Only a solve that may not climb is excused from having an estimate.
    if (verdict.condition * u < estimable_condition &&
        trial.report.status != hone::Status::rank_deficient &&
        (trial.fallback || !std::isnan(trial.report.condition))) {
      ++estimates_;
      close_estimates_ +=
          std::abs(std::log(trial.report.condition / verdict.condition)) <= std::log(close_factor)
              ? 1
              : 0;
    }
  }
}

bool Tally::passed() const {
  // A share says little about a handful of systems.
  constexpr Index least_estimates = 1000;
  return faults_.empty() &&
         (estimates_ < least_estimates || static_cast<double>(close_estimates_) >=
                                              least_close_share * static_cast<double>(estimates_));
}

std::string Tally::table() const {
  std::string text = row("", total_, true);
  for (const auto& groups : groups_) {
    for (const auto& [name, group] : groups) {
      text += row(name, group);
    }
    text += '\n';
  }
  text += row("all", total_) +
          "\nErrors are in units of u. full_error is the worst with Accuracy::full; error and "
          "lapack_error\n"
          "are medians. lapack_wrong counts LAPACK's successes with no correct digit.\n" +
          concatenate("The condition estimate is within ", close_factor, "x in ", close_estimates_,
                      " of ", estimates_,
                      " solves.\nThe reference was too rough to confirm full accuracy in ",
                      unconfirmed_, ".\n");
  for (const std::string& fault : faults_) {
    text += "FAULT: " + fault + '\n';
  }
  return text + concatenate(passed() ? "Passed: " : "FAILED: ", systems_, " systems.\n");
}

std::string Tally::json() const {
  constexpr std::array keys{"families", "methods", "scalars", "first_rungs"};
  Json json = {{"passed", passed()}, {"systems", systems_}};
  json.update(describe(total_));
  json["unconfirmed"] = unconfirmed_;
  json["estimates"] = estimates_;
  json["close_estimates"] = close_estimates_;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    for (const auto& [name, group] : groups_[i]) {
      json[keys[i]][name] = describe(group);
    }
  }
  json["faults"] = faults_;
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}
