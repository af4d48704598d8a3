#include "run_cases.hpp"

int main(int argc, char** argv) {
  doctest::Context context(argc, argv);
  return run_cases(context);
}
