#include "driver.cpp"
