#include "network.cpp"
