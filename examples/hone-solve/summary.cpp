#include "summary.hpp"

#include <hone/core/report_text.hpp>
#include <iomanip>
#include <nlohmann/json.hpp>

namespace {

using Json = nlohmann::ordered_json;

Json describe(const hone::Attempt& attempt) {
  return {{"method", to_string(attempt.method)}, {"precision", to_string(attempt.precision)},
          {"kernel", attempt.kernel.name},       {"native", attempt.kernel.native},
          {"flop_share", attempt.flop_share},    {"steps", attempt.steps},
          {"ending", to_string(attempt.ending)}, {"history", attempt.history},
          {"fp64_share", attempt.fp64_share}};
}

Json describe(const TimedSolve& solve) {
  const hone::Report& report = solve.report;
  Json json = {{"status", to_string(report.status)},
               {"method", to_string(report.method)},
               {"precision", to_string(report.precision)},
               {"steps", report.steps},
               {"backward_error", report.backward_error},
               {"componentwise_error", report.componentwise_error},
               {"forward_error", report.forward_error},
               {"error_estimate", report.error_estimate},
               {"condition", report.condition},
               {"rank", report.rank < 0 ? Json() : Json(report.rank)},
               {"shift", report.shift},
               {"sparse_elements", report.sparse_elements},
               {"seconds", solve.seconds},
               {"attempts", Json::array()}};
  for (const hone::Attempt& attempt : report.attempts) {
    json["attempts"].push_back(describe(attempt));
  }
  if (const auto& at = report.non_finite_at) {
    json["non_finite_at"] = {
        {"matrix", std::string(1, at->matrix)}, {"row", at->row}, {"col", at->col}};
  }
  return json;
}

double speedup(const Summary& summary) {
  return summary.fp64->seconds / summary.solve.seconds;
}

}  // namespace

std::string as_text(const Summary& summary) {
  using hone::detail::figure;
  using hone::detail::labelled;
  const auto digits = std::setprecision(3);
  std::string text = labelled("system", summary.rows, " x ", summary.cols) +
                     hone::detail::concatenate(summary.solve.report);
  if (summary.error) {
    text += labelled("error", figure(*summary.error), " against the known x");
  }
  text += labelled("time", digits, summary.solve.seconds, " s on ", summary.threads,
                   summary.threads == 1 ? " thread" : " threads");
  if (const auto& ranks = summary.ranks) {
    text += labelled("ranks", ranks->rows, " x ", ranks->cols, ", each with up to ",
                     std::lround(ranks->peak_bytes / 1e6), " MB");
  }
  if (summary.fp64) {
    text +=
        labelled("fp64 solve", digits, summary.fp64->seconds, " s, ", summary.fp64->report.status,
                 ", backward error ", figure(summary.fp64->report.backward_error));
    text += labelled("speed-up", digits, speedup(summary), 'x');
  }
  return text;
}

std::string as_json(const Summary& summary) {
  Json json = describe(summary.solve);
  json["rows"] = summary.rows;
  json["cols"] = summary.cols;
  json["right_hand_sides"] = summary.solve.report.columns.size();
  json["threads"] = summary.threads;
  if (summary.error) {
    json["error"] = *summary.error;
  }
  if (summary.ranks) {
    json["grid"] = {summary.ranks->rows, summary.ranks->cols};
    json["peak_bytes_per_rank"] = summary.ranks->peak_bytes;
  }
  if (summary.fp64) {
    json["fp64"] = describe(*summary.fp64);
    json["speedup"] = speedup(summary);
  }
  return json.dump() + '\n';
}
