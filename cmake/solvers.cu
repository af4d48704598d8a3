#include "solvers.cpp"
