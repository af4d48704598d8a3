/* Every call beyond x, in each scalar. The matrices are 2 by 2, so the answers are known by hand.
 */
#include <complex.h>
#include <hone/hone.h>
#include <math.h>
#include <stdio.h>

static int failures = 0;

static void require(int holds, const char* what, int line) {
  if (!holds) {
    fprintf(stderr, "line %d: %s\n", line, what);
    ++failures;
  }
}

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define NEAR(a, b) (cabs((double complex)(a) - (b)) <= 1e-5)

/* K = [4 2; 2 10] = L L' with L = [2 0; 1 3], and K [1; 2] = [8; 22]. S = [0 2; 2 1] is indefinite.
 */
#define TEST_SCALAR(p, T, R)                                                                       \
  static void test_##p(void) {                                                                     \
    const T k[] = {4, 2, 2, 10, 0, 2, NAN, 1};                                                     \
    const T b[] = {8, 22, 4, 4};                                                                   \
    T x[4];                                                                                        \
    REQUIRE(hone_##p##gesv(2, 1, k, 2, b, 2, x, 2) == HONE_OK && NEAR(x[1], 2));                   \
    REQUIRE(hone_##p##posv('U', 2, 1, k, 2, b, 2, x, 2) == HONE_OK && NEAR(x[0], 1));              \
    REQUIRE(hone_##p##gels('N', 2, 2, 1, k, 2, b, 2, x, 2) == HONE_OK && NEAR(x[1], 2));           \
    REQUIRE(hone_##p##hesv('L', 2, 1, k + 4, 2, b + 2, 2, x, 2) == HONE_OK && NEAR(x[1], 2));      \
    int codes[2];                                                                                  \
    REQUIRE(hone_##p##gesv_batch(2, 2, 1, k, 2, 4, b, 2, 2, x, 2, 2, codes, NULL) ==               \
            HONE_NON_FINITE);                                                                      \
    REQUIRE(codes[0] == HONE_OK && NEAR(x[1], 2));                                                 \
    hone_##p##posv_batch('L', 2, 2, 1, k, 2, 4, b, 2, 2, x, 2, 2, codes, NULL);                    \
    REQUIRE(codes[0] == HONE_OK && codes[1] == HONE_NOT_POSITIVE_DEFINITE);                        \
    REQUIRE(hone_##p##gesv_batch(2, 2, 1, k, 2, 4, b, 2, -2, x, 2, 2, codes, NULL) == -9);         \
    hone_factors* f = NULL;                                                                        \
    double value = 0;                                                                              \
    T sign = 0;                                                                                    \
    REQUIRE(hone_##p##cholesky('L', 2, k, 2, NULL, &f) == HONE_OK);                                \
    REQUIRE(hone_##p##log_determinant(f, 0, &value, &sign, NULL) == HONE_OK);                      \
    REQUIRE(NEAR(value, log(36)) && NEAR(sign, 1));                                                \
    REQUIRE(hone_##p##extract(f, HONE_LOWER, x, 2) == HONE_OK && NEAR(x[2], 0) && NEAR(x[3], 3));  \
    REQUIRE(hone_##p##extract(f, HONE_UPPER, x, 2) == HONE_MISUSE);                                \
    REQUIRE(hone_##p##apply(f, HONE_SOLVE_LOWER, 'N', 1, b, 2, x, 2) == HONE_OK && NEAR(x[1], 6)); \
    REQUIRE(hone_##p##apply(f, HONE_MULTIPLY_LOWER, 'N', 1, x, 2, x, 2) == HONE_OK &&              \
            NEAR(x[1], 22));                                                                       \
    REQUIRE(hone_##p##apply(f, 3, 'N', 1, b, 2, x, 2) == -2);                                      \
    hone_free(f);                                                                                  \
    const T turned[] = {0, 1, 1, 1};                                                               \
    int64_t rows[2];                                                                               \
    REQUIRE(hone_##p##lu(2, turned, 2, NULL, &f) == HONE_OK);                                      \
    REQUIRE(hone_row_order(f, 2, rows) == HONE_OK && rows[0] == 1);                                \
    REQUIRE(hone_##p##extract(f, HONE_INVERSE, x, 2) == HONE_OK && NEAR(x[0], -1));                \
    REQUIRE(hone_##p##update(f, k, 2) == HONE_OK);                                                 \
    REQUIRE(hone_##p##solve(f, 'T', 1, b, 2, x, 2, NULL) == HONE_OK && NEAR(x[1], 2));             \
    hone_free(f);                                                                                  \
    /* The mean of 8 and 22 with weights 6 and 1 is 10, and leaves 6 * 4 + 144. */                 \
    const T ones[] = {1, 1, 1};                                                                    \
    R weights[] = {6, 1, 0};                                                                       \
    R norm = 0;                                                                                    \
    R error = 0;                                                                                   \
    REQUIRE(hone_##p##regress(3, 1, ones, 3, b, 0, weights, x, &norm, &error, x + 1, 1, NULL,      \
                              NULL) == HONE_OK);                                                   \
    REQUIRE(NEAR(x[0], 10) && NEAR(norm, sqrt(168)) && NEAR(error, sqrt(24)) && NEAR(x[1], 24));   \
    weights[2] = -1;                                                                               \
    REQUIRE(hone_##p##regress(3, 1, ones, 3, b, 0, weights, x, NULL, NULL, NULL, 0, NULL, NULL) == \
            HONE_MISUSE);                                                                          \
  }

HONE_FOR_EACH_SCALAR(TEST_SCALAR)

int main(void) {
  test_s();
  test_d();
  test_c();
  test_z();
  return failures;
}
