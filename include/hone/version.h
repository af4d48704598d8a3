/* hone's version, for C and C++. */
#pragma once

/* Its first number. */
#define HONE_VERSION_MAJOR 0
/* Its second number. */
#define HONE_VERSION_MINOR 2
/* Its third number. */
#define HONE_VERSION_PATCH 0

/* For comparisons: version 1.2.3 is 10203. */
#define HONE_VERSION (HONE_VERSION_MAJOR * 10000 + HONE_VERSION_MINOR * 100 + HONE_VERSION_PATCH)
