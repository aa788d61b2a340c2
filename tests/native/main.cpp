// checks ANSWERS [SET ...] [PART-OF-A-NAME ...]
//
// Runs the checks on the given instruction sets, or on all that the processor has. Other words
// choose checks by name, and those that start with a minus leave them out.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "checks.hpp"
#include "huelex/runtime.hpp"

namespace checks {
namespace {

using Names = std::vector<std::string_view>;

auto& registered() {
  static std::vector<std::pair<std::string_view, void (*)(const Answers&)>> all;
  return all;
}

bool is_chosen(std::string_view name, const Names& words) {
  bool any_wanted = false, wanted = false;
  for (const std::string_view word : words) {
    const bool unwanted = word.starts_with('-');
    const bool found = name.find(word.substr(unwanted)) != name.npos;
    if (unwanted && found) return false;
    any_wanted |= !unwanted, wanted |= found;
  }
  return wanted || !any_wanted;
}

bool pass_on(std::string_view isa, const std::filesystem::path& folder, const Names& words) {
  const auto start = std::chrono::steady_clock::now();
  set_isa(isa);
  Answers answers{Archive::read(folder / "answers.huelex"),
                  Archive::read(folder / "detector.huelex"), 0, 0};
  answers.width = answers.numbers("size")[0], answers.height = answers.numbers("size")[1];
  int ran = 0, passed = 0;
  for (const auto& [name, check] : registered()) {
    if (!is_chosen(name, words)) continue;
    ++ran;
    try {
      check(answers);
      ++passed;
    } catch (const std::exception& error) {
      std::printf("FAILED on %s: %s: %s\n", isa.data(), name.data(), error.what());
    }
  }
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  std::printf("%s: %d of %d checks passed in %.1f s\n", isa.data(), passed, ran, spent.count());
  std::fflush(stdout);
  return ran > 0 && passed == ran;
}

}  // namespace

Registration::Registration(const char* name, void (*check)(const Answers&)) {
  registered().emplace_back(name, check);
}

}  // namespace checks

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("usage: checks ANSWERS [SET ...] [PART-OF-A-NAME ...]\n", stderr);
    return 2;
  }
  const checks::Names supported = huelex::supported_isas();
  checks::Names isas, words;
  for (const std::string_view word : std::span(argv + 2, argv + argc)) {
    (std::ranges::count(supported, word) ? isas : words).push_back(word);
  }
  bool passed = true;
  for (const auto isa : isas.empty() ? supported : isas) {
    passed &= checks::pass_on(isa, argv[1], words);
  }
  return !passed;
}
