#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "patterns.hpp"

namespace {

using hone::Gpu;
using hone::Instruction;

const char* const data_folder = std::getenv("HONE_TEST_DATA");

/// One line of a recording: a, b, c and the card's result, as they lie in memory.
template <class F, class Sum>
bool reproduces(Gpu gpu, Instruction instruction, const std::string& line) {
  using SumBits = hone::detail::UnsignedFor<8 * sizeof(Sum)>;
  std::istringstream in(line);
  std::vector<std::uint32_t> words;
  for (std::uint32_t word = 0; in >> std::hex >> word;) {
    words.push_back(word);
  }
  const std::size_t k = words.size() / 2 - 1;
  std::vector<F> operands;
  operands.reserve(2 * k);
  for (std::size_t i = 0; i < 2 * k; ++i) {
    operands.push_back(std::bit_cast<F>(static_cast<typename F::Bits>(words.at(i))));
  }
  const auto c = std::bit_cast<Sum>(static_cast<SumBits>(words[2 * k]));
  const std::span<const F> both(operands);
  const Sum d = hone::tensor_core_dot(gpu, both.first(k), both.last(k), c, instruction);
  return std::bit_cast<SumBits>(d) == words.back();
}

using Checker = bool (*)(Gpu, Instruction, const std::string&);

/// The file is named card-operands-sums.txt.
int matching_cases(const std::filesystem::path& path) {
  const std::map<std::string, Gpu> twins{
      {"a2", Gpu::a100}, {"l40s", Gpu::ada}, {"h200", Gpu::h100}};
  const std::map<std::string, Checker> checkers{
      {"fp16-fp32", reproduces<fp16, float>}, {"fp16-fp16", reproduces<fp16, fp16>},
      {"bf16-fp32", reproduces<bf16, float>}, {"tf32-fp32", reproduces<tf32, float>},
      {"e4m3-fp32", reproduces<e4m3, float>}, {"e4m3-fp16", reproduces<e4m3, fp16>},
      {"e5m2-fp32", reproduces<e5m2, float>}, {"e5m2-fp16", reproduces<e5m2, fp16>}};
  const std::string name = path.stem();
  const std::string card = name.substr(0, name.find('-'));
  const Gpu gpu = twins.contains(card) ? twins.at(card) : hone::parse_gpu(card).value();
  std::ifstream in(path);
  std::string line;
  std::getline(in, line);
  const Instruction instruction =
      line.find("wgmma") == std::string::npos ? Instruction::mma : Instruction::wgmma;
  int matches = 0;
  while (std::getline(in, line)) {
    matches += checkers.at(name.substr(card.size() + 1))(gpu, instruction, line) ? 1 : 0;
  }
  return matches;
}

template <class F = fp16>
std::uint32_t dot_bits(Gpu gpu, const std::vector<double>& a, const std::vector<double>& b,
                       float c) {
  const std::vector<F> left(a.begin(), a.end());
  const std::vector<F> right(b.begin(), b.end());
  return std::bit_cast<std::uint32_t>(hone::tensor_core_dot(gpu, left, right, c));
}

}  // namespace

TEST_CASE("every recorded dot product is reproduced" * doctest::test_suite("recordings") *
          doctest::skip(data_folder == nullptr)) {
  int files = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(std::string(data_folder) + "/tensor-cores")) {
    if (file.path().extension() == ".txt") {
      INFO(file.path().filename().string());
      CHECK(matching_cases(file.path()) == 500);
      ++files;
    }
  }
  CHECK(files == 48);
}

TEST_SUITE_BEGIN("formats");

TEST_CASE("each generation aligns to one more bit") {
  const std::vector<double> a(4, 0x1p-12);
  const std::vector<double> half(4, 0x1p-13);
  CHECK(dot_bits(Gpu::v100, a, a, 1) == 0x3f800000);
  CHECK(dot_bits(Gpu::a100, a, a, 1) == 0x3f800002);
  CHECK(dot_bits(Gpu::a100, a, half, 1) == 0x3f800000);
  CHECK(dot_bits(Gpu::h100, a, half, 1) == 0x3f800001);
}

TEST_CASE("Tensor Cores on zeros, subnormals, infinities and NaN") {
  constexpr std::uint32_t nan = 0x7fffffff;
  CHECK(dot_bits(Gpu::h100, {infinity, 1}, {0, 1}, 1) == nan);
  CHECK(dot_bits(Gpu::h100, {infinity, 1}, {1, -infinity}, 1) == nan);
  CHECK(dot_bits(Gpu::h100, {1}, {1}, std::nanf("")) == nan);
  CHECK(dot_bits(Gpu::h100, {infinity, 1}, {-2, 1}, 1) == 0xff800000);
  CHECK(dot_bits(Gpu::h100, {-1}, {1}, 1) == 0);
  CHECK(dot_bits(Gpu::v100, {0}, {0}, -0.0F) == 0);
  CHECK(dot_bits(Gpu::h100, {}, {}, 1) == 0x3f800000);
  CHECK(dot_bits<bf16>(Gpu::h100, {0x1p-70}, {0x1p-70}, 0) == 1 << 9);
  CHECK(dot_bits<bf16>(Gpu::h100, {0x1p100, 0x1p100}, {0x1p100, -0x1p100}, 0) == 0);
  CHECK(dot_bits<bf16>(Gpu::h100, {0x1p64}, {0x1p64}, 0) == 0x7f800000);
}

TEST_CASE("a long dot product is a chain of instructions") {
  const std::vector<e4m3> ones(100, e4m3(1));
  CHECK(hone::tensor_core_dot(Gpu::h100, ones, ones, 0.5F) == 100.5);
  CHECK(hone::tensor_core_dot(Gpu::ada, ones, ones, fp16(1)) == 101);
}

TEST_CASE("what is not modelled throws") {
  const std::array<bf16, 1> brain{};
  const std::array<e4m3, 1> fp8{};
  const std::array<fp21, 1> other{};
  using hone::tensor_core_dot;
  CHECK_THROWS_AS(tensor_core_dot(Gpu::v100, brain, brain, 0.0F), std::invalid_argument);
  CHECK_THROWS_AS(tensor_core_dot(Gpu::h100, brain, brain, fp16{}), std::invalid_argument);
  CHECK_THROWS_AS(tensor_core_dot(Gpu::a100, fp8, fp8, 0.0F), std::invalid_argument);
  CHECK_THROWS_AS(tensor_core_dot(Gpu::b200, fp8, fp8, 0.0F, Instruction::wgmma),
                  std::invalid_argument);
  CHECK_THROWS_AS(tensor_core_dot(Gpu::h100, other, other, 0.0F), std::invalid_argument);
  CHECK_THROWS_WITH(dot_bits(Gpu::h100, {1, 2}, {1}, 0), "hone: a has 2 elements, but b has 1");
}

TEST_SUITE_END();
