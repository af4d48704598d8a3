// doctest itself, for the one file of a program that has main().
#pragma once

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>

struct EmptyRunListener : doctest::IReporter {
  static inline bool ran_nothing = false;

  explicit EmptyRunListener(const doctest::ContextOptions& /*options*/) {}

  void test_run_end(const doctest::TestRunStats& stats) override {
    ran_nothing = stats.numTestCasesPassingFilters == 0;
  }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*error*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
};

/// The exit code. doctest alone would be content with a filter that selects nothing.
inline int run_cases(doctest::Context& context) {
  doctest::registerReporter<EmptyRunListener>("empty run", 1, false);
  const int status = context.run();
  if (EmptyRunListener::ran_nothing) {
    std::cout << "No test case was selected.\n";
    return 1;
  }
  return status;
}
